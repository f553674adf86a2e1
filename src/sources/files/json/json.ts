// The full parser for one JSON value. JSON.parse would round 64-bit integers, turn 1.0 into 1, reorder
// names such as "10", drop a repeated name in silence, and report no line.

import { printParseErrorCode, visit } from 'jsonc-parser';
import { fromBytes } from '../../../support/bytes.js';
import { type Json, JsonNumber, JsonObject } from '../../../support/json-value.js';
import { LineError } from '../../../support/line-error.js';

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

/** Where a value ends, by its quotes and brackets alone. */
export interface Extent {
  /** Undefined if it does not end before the limit. */
  readonly end: number | undefined;
  readonly depth: number;
  readonly containers: number;
  readonly values: number;
}

const ENDS_WORD = /[ \t\r\n,:[\]{}"]/;

/** `text` is the bytes as Latin-1. */
export function measure(text: string, start: number, limit: number): Extent {
  const extent = { end: undefined as number | undefined, depth: 0, containers: 0, values: 1 };
  if (!'"[{'.includes(text[start])) {
    const end = start + 1 + text.slice(start + 1, limit).search(ENDS_WORD);
    return { ...extent, end: end > start ? end : undefined };
  }
  for (let at = start, open = 0, inString = false; at < limit && extent.end === undefined; ) {
    const code = text.charCodeAt(at++);
    if (code === 0x22 /* " */) inString = !inString;
    else if (inString) {
      if (code === 0x5c /* \ */) at++;
      // No string holds a line break, so the parser can now say what is wrong.
      if (code === 0x0a) extent.end = at;
    } else if (code === 0x2c /* , */) extent.values++;
    else if (code === 0x7d /* } */ || code === 0x5d /* ] */) open--;
    else if (code === 0x7b /* { */ || code === 0x5b /* [ */) {
      extent.containers++;
      extent.depth = Math.max(extent.depth, ++open);
    }
    if (open === 0 && !inString) extent.end = at;
  }
  return extent;
}

/** `isCut` says that the input ends with these bytes, and the value does not. */
export function parseValue(bytes: Buffer, line: number, isCut: boolean, onRepeat: OnRepeat): Json {
  const text = fromBytes(bytes);
  if (text.isWellFormed()) return parseExactly(text, line, isCut, onRepeat);
  const before = text.slice(0, text.search(/\p{Surrogate}/u));
  throw new LineError(line + countLineBreaks(before), 'not UTF-8 text; save the file as UTF-8');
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
      onObjectBegin: (_offset, _length, line) => void open.push(new JsonObject(firstLine + line)),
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
