// One JSON value, read exactly. JSON.parse alone would round 64-bit integers, turn 1.0 into 1, reorder
// names such as "10", drop a repeated name in silence, and report no line.
import { isUtf8 } from 'node:buffer';
import { printParseErrorCode, visit } from 'jsonc-parser';
import { fromBytes } from '../../support/bytes.js';
import { type Json, JsonNumber, JsonObject } from '../../support/json-value.js';
import { LineError } from '../../support/line-error.js';
import type { Extent } from './json-extent.js';

const MAX_DEPTH = 32;

const SYNTAX_ERRORS: Record<string, string> = {
  Truncated: 'it ends too soon; the input may be truncated',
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

export function syntaxError(line: number, kind: string): LineError {
  return new LineError(line, `invalid JSON: ${SYNTAX_ERRORS[kind] ?? 'unexpected text'}`);
}

export function checkDepth(depth: number, line: number): void {
  if (depth > MAX_DEPTH) throw new LineError(line, `nested deeper than the limit of ${MAX_DEPTH} levels`);
}

export type Container = JsonObject | Json[];

/** Hears of a name that is given again with another value. `parents` are the containers around it. */
export type OnRepeat = (name: string, line: number, earlierLine: number, parents: readonly Container[]) => void;

export function countLineBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** The value of an extent. One that does not end takes the rest of the bytes. */
export function parseValue(bytes: Buffer, extent: Extent, onRepeat: OnRepeat): Json {
  const { start, end, line } = extent;
  const text = bytes.toString(undefined, start, end);
  if (text.includes('\ufffd') && !isUtf8(bytes.subarray(start, end))) {
    const exact = fromBytes(bytes.subarray(start, end));
    const before = exact.slice(0, exact.search(/\p{Surrogate}/u));
    throw new LineError(line + countLineBreaks(before), 'not UTF-8 text; save the file as UTF-8');
  }
  return parseQuickly(text, bytes, extent) ?? parseExactly(text, line, end === undefined, onRepeat);
}

/** JSON.parse is several times faster. The extent gives back the lines and the digits, and shows if a name was dropped. */
function parseQuickly(text: string, bytes: Buffer, extent: Extent): Json | undefined {
  if (text.includes('\\u') && /\\ud[89a-f]/i.test(text)) return undefined;
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (typeof parsed === 'string') return parsed;
  const cursor = { bytes, extent, line: 0, number: 0, isReordered: false };
  const value = restore(parsed, cursor);
  return cursor.line === extent.lines.length && !cursor.isReordered ? value : undefined;
}

function restore(
  parsed: unknown,
  cursor: { bytes: Buffer; extent: Extent; line: number; number: number; isReordered: boolean },
): Json {
  const { lines, numbers, line: firstLine, lastLine } = cursor.extent;
  if (typeof parsed === 'number')
    return new JsonNumber(cursor.bytes.toString('latin1', numbers[cursor.number++], numbers[cursor.number++]));
  if (typeof parsed !== 'object' || parsed === null) return parsed as Json;
  if (Array.isArray(parsed)) return parsed.map((item) => restore(item, cursor));
  const line = lines[cursor.line++];
  const names = Object.keys(parsed);
  const values: unknown[] = Object.values(parsed);
  const memberLines: number[] | undefined = firstLine === lastLine ? undefined : [];
  for (let i = 0; i < values.length; i++) {
    memberLines?.push(lines[cursor.line]);
    cursor.line++;
    if (typeof values[i] !== 'string') values[i] = restore(values[i], cursor);
  }
  // Integer-like names have been moved to the front.
  if (names.length > 1 && names[0].charCodeAt(0) <= 0x39 && /^\d+$/.test(names[0])) cursor.isReordered = true;
  return new JsonObject(names, values as Json[], line, memberLines);
}

function parseExactly(text: string, firstLine: number, isCut: boolean, onRepeat: OnRepeat): Json {
  let result: Json = null;
  const open: Container[] = [];
  const checked = (string: string, line: number): string => {
    if (string.isWellFormed()) return string;
    throw new LineError(
      firstLine + line,
      'a \\u escape is half a surrogate pair; write bytes as {"base64":"..."}',
    );
  };
  const complete = (value: Json): void => {
    const parent = open.at(-1);
    if (parent) (Array.isArray(parent) ? parent : parent.values).push(value);
    else result = value;
  };
  const end = (offset: number): void => {
    // The parser reports the end of a container before it finds that the bracket is missing.
    if (text[offset] !== (Array.isArray(open.at(-1)) ? ']' : '}')) return;
    const container = open.pop() ?? null;
    if (container instanceof JsonObject) container.dropRepeats((...repeat) => onRepeat(...repeat, open));
    complete(container);
  };
  visit(
    text,
    {
      onObjectBegin: (_offset, _length, line) => void open.push(new JsonObject([], [], firstLine + line)),
      onArrayBegin: () => void open.push([]),
      onObjectEnd: end,
      onArrayEnd: end,
      onObjectProperty: (name, _offset, _length, line) =>
        (open.at(-1) as JsonObject).addName(checked(name, line), firstLine + line),
      onLiteralValue: (literal: string | number | boolean | null, offset, length, line) => {
        if (typeof literal === 'number') complete(new JsonNumber(text.slice(offset, offset + length)));
        else complete(typeof literal === 'string' ? checked(literal, line) : literal);
      },
      onError: (code, offset, length, line) => {
        const atEnd =
          isCut &&
          open.length > 0 &&
          text.slice(offset + length).trim() === '' &&
          !/[\]}]/.test(text[offset] ?? '');
        const lastLine = offset < text.length ? line : countLineBreaks(text.trimEnd());
        throw syntaxError(firstLine + lastLine, atEnd ? 'Truncated' : printParseErrorCode(code));
      },
    },
    { disallowComments: true },
  );
  return result;
}
