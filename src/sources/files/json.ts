// JSON read exactly. JSON.parse alone would round 64-bit integers, turn 1.0 into 1, reorder names
// such as "10", drop a repeated name in silence, and report no line.
import { printParseErrorCode, visit } from 'jsonc-parser';
import { grouped } from '../../support/wording.js';
import { type Json, JsonNumber, JsonObject } from '../../support/json-value.js';
import { LineError } from '../../support/line-error.js';
import { countLineBreaks } from './text.js';

const MAX_DEPTH = 32;
/** Tiny rows would run out of memory long before the limit on bytes. Any object, list or null may be a row. */
const MAX_OBJECTS = 5_000_000;
const MAX_VALUES = 25_000_000;
const MAX_QUICK_LINE = 1024 * 1024;

function overLimit(line: number, limit: number, things: string): LineError {
  return new LineError(
    line,
    `over the limit of ${grouped(limit)} ${things}; split it, or stream tuples with load --follow`,
  );
}

export interface Document {
  readonly value: Json;
  readonly line: number;
}

/** The JSON values of a text, one after another: a single document, JSON lines, or what `jq .` prints. */
export function* parseDocuments(text: string, firstLine = 1): Generator<Document> {
  let line = firstLine;
  let lineEnd = -1;
  let count = 0;
  for (let at = 0; at < text.length; ) {
    const code = text.charCodeAt(at);
    if (code === 0x0a) line++;
    if (code === 0x0a || code === 0x0d || code === 0x20 || code === 0x09) {
      at++;
      continue;
    }
    if (++count > MAX_OBJECTS) throw overLimit(line, MAX_OBJECTS, 'objects');
    // Only the first value of a line can fill it.
    if (lineEnd < at) {
      lineEnd = text.indexOf('\n', at);
      if (lineEnd < 0) lineEnd = text.length;
      const value = lineEnd - at < MAX_QUICK_LINE && parseQuickly(text.slice(at, lineEnd).trimEnd(), line);
      if (value) {
        yield { value, line };
        at = lineEnd;
        continue;
      }
    }
    const { value, length, lineBreaks } = parseExactly(text.slice(at), line);
    yield { value, line };
    at += length;
    line += lineBreaks;
  }
}

/** The characters that the value under conversion would take as compact JSON without escapes. */
let compactLength = 0;

/** JSON.parse is several times faster. Its result is exact if it accounts for every character of the line. */
function parseQuickly(source: string, line: number): Json | undefined {
  const looksCompact =
    source.startsWith('{"') && source.endsWith('}') && source[source.indexOf(':') + 1] !== ' ';
  if (!looksCompact || source.includes('\\')) return undefined;
  let parsed: unknown;
  try {
    parsed = JSON.parse(source);
  } catch {
    return undefined;
  }
  compactLength = 0;
  const value = convert(parsed, line, 0);
  return compactLength === source.length ? value : undefined;
}

function convert(parsed: unknown, line: number, depth: number): Json {
  if (typeof parsed === 'string') {
    compactLength += parsed.length + 2;
    return parsed;
  }
  if (typeof parsed !== 'object' || parsed === null || depth === MAX_DEPTH) {
    compactLength = NaN;
    return null;
  }
  const values: unknown[] = Object.values(parsed);
  compactLength += 1 + Math.max(values.length, 1);
  for (let i = 0; i < values.length; i++) values[i] = convert(values[i], line, depth + 1);
  if (Array.isArray(parsed)) return values as Json[];
  const names = Object.keys(parsed);
  for (const name of names) compactLength += name.length + 3;
  // Integer-like names have been moved to the front.
  if (names.length > 1 && names[0] <= '9\uffff' && names[0] >= '0') compactLength = NaN;
  return new JsonObject(names, values as Json[], line);
}

const SYNTAX_ERRORS: Record<string, string> = {
  InvalidSymbol: 'unexpected text; strings need double quotes',
  InvalidNumberFormat: 'a malformed number',
  PropertyNameExpected: 'expected a quoted name; is there a comma too many?',
  ValueExpected: 'expected a value; is there a comma too many?',
  ColonExpected: 'expected a colon',
  CommaExpected: 'expected a comma or a closing bracket',
  CloseBraceExpected: 'expected }',
  CloseBracketExpected: 'expected ]',
  InvalidCommentToken: 'JSON has no comments',
  UnexpectedEndOfString: 'a string is not closed',
  UnexpectedEndOfNumber: 'a malformed number',
  InvalidUnicode: 'a malformed \\u escape',
  InvalidEscapeCharacter: 'an unknown escape after a backslash',
  InvalidCharacter: 'a tab or control character inside a string must be escaped',
};

const COMPLETE = Symbol('complete');

/** Reads the first value of `text`. */
function parseExactly(text: string, firstLine: number): { value: Json; length: number; lineBreaks: number } {
  const result = { value: null as Json, length: 0, lineBreaks: 0 };
  const open: (JsonObject | Json[])[] = [];
  const lastAtDepth: JsonObject[] = [];
  let valueCount = 0;
  let objectCount = 0;
  const checked = (string: string, line: number): string => {
    if (string.isWellFormed()) return string;
    throw new LineError(
      firstLine + line,
      'a \\u escape is half a surrogate pair; write bytes as {"base64":"..."}',
    );
  };
  const begin = (container: JsonObject | Json[], line: number): void => {
    if (open.push(container) > MAX_DEPTH)
      throw new LineError(firstLine + line, `nested deeper than the limit of ${MAX_DEPTH} levels`);
  };
  const complete = (value: Json, end: number, line: number): void => {
    if (++valueCount > MAX_VALUES) throw overLimit(firstLine + line, MAX_VALUES, 'values');
    const mayBeRow = typeof value === 'object' && !(value instanceof JsonNumber);
    if (mayBeRow && ++objectCount > MAX_OBJECTS) throw overLimit(firstLine + line, MAX_OBJECTS, 'objects');
    const parent = open.at(-1);
    if (parent) return void (Array.isArray(parent) ? parent : parent.values).push(value);
    Object.assign(result, { value, length: end, lineBreaks: line });
    // The parser has no other way to stop after one value.
    throw COMPLETE;
  };
  const end = (offset: number, _length: number, line: number): void => {
    // The parser reports the end of a container before it finds that the bracket is missing.
    if (text[offset] !== (Array.isArray(open.at(-1)) ? ']' : '}')) return;
    const container = open.pop() ?? null;
    if (container instanceof JsonObject) {
      container.seal(lastAtDepth[open.length]);
      lastAtDepth[open.length] = container;
    }
    complete(container, offset + 1, line);
  };
  try {
    visit(
      text,
      {
        onObjectBegin: (_offset, _length, line) => begin(new JsonObject([], [], firstLine + line), line),
        onArrayBegin: (_offset, _length, line) => begin([], line),
        onObjectEnd: end,
        onArrayEnd: end,
        onObjectProperty: (name, _offset, _length, line) =>
          (open.at(-1) as JsonObject).addName(checked(name, line), firstLine + line),
        onLiteralValue: (literal: string | number | boolean | null, offset, length, line) => {
          const value =
            typeof literal === 'number' ? new JsonNumber(text.slice(offset, offset + length)) : literal;
          complete(typeof value === 'string' ? checked(value, line) : value, offset + length, line);
        },
        onError: (code, offset, length, line) => {
          const atEnd =
            open.length > 0 && text.slice(offset + length).trim() === '' && !/[\]}]/.test(text[offset] ?? '');
          const cause = atEnd
            ? 'it ends too soon; the input may be truncated'
            : SYNTAX_ERRORS[printParseErrorCode(code)];
          const lastLine = offset < text.length ? line : countLineBreaks(text.trimEnd());
          throw new LineError(firstLine + lastLine, `invalid JSON: ${cause ?? 'unexpected text'}`);
        },
      },
      { disallowComments: true },
    );
  } catch (error) {
    if (error !== COMPLETE) throw error;
  }
  return result;
}
