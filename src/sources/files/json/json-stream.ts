// Cuts JSON into values that are small enough to parse one at a time, so that no file is held whole.
import { endsInFragment, MAX_FRAGMENT_BYTES } from '../../../model/tuple/fragment.js';
import { START_ENDING } from '../../../model/tuple/line.js';
import { type Json, JsonObject } from '../../../support/json-value.js';
import { LineError } from '../../../support/line-error.js';
import { grouped } from '../../../support/wording.js';
import { NOTE } from './foreign.js';
import {
  checkDepth,
  type Container,
  countLineBreaks,
  measure,
  type OnRepeat,
  parseValue,
  syntaxError,
} from './json.js';
import { PIECE_BYTES, PlainJson } from './json-plain.js';

/** Tiny rows would run out of memory long before the limit on bytes. */
export const MAX_OBJECTS = 5_000_000;
const MAX_VALUES = 25_000_000;
const NEWLINE = 0x0a;

export function overLimit(line: number, limit: number, things: string): LineError {
  return new LineError(
    line,
    `over the limit of ${grouped(limit)} ${things}; split it, or stream tuples with load --follow`,
  );
}

export interface JsonListener {
  /** A value at the top: a whole document, a JSON line, or one of those that `jq .` prints. */
  onDocument(value: Json, line: number): void;
  /** A member of a container that was opened. Gives what to keep in its place, if anything. */
  onMember(value: Json, line: number, parents: readonly Container[]): Json | undefined;
  readonly onRepeat: OnRepeat;
  /** Whether the latest document is a line of a watch's log. */
  readonly isInLog: boolean;
}

export class JsonStream {
  /** The last line of a log that lacks its end. */
  cutLine: number | undefined;
  readonly #listener: JsonListener;
  readonly #open: Container[] = [];
  readonly #openedAt: number[] = [];
  #expected: 'first' | 'name' | 'colon' | 'value' | 'comma' = 'value';
  #line = 1;
  #objects = 0;
  #values = 0;
  #unread: Buffer[] = [];
  #unreadBytes = 0;
  /** A long string is searched again only once it has doubled. */
  #retryAt = PIECE_BYTES;

  constructor(listener: JsonListener) {
    this.#listener = listener;
  }

  /** Reads at least the values that end in a whole line. */
  push(chunk: Buffer): void {
    this.#unread.push(chunk);
    this.#unreadBytes += chunk.length;
    if (this.#unreadBytes < this.#retryAt && !chunk.includes(NEWLINE)) return;
    const bytes = Buffer.concat(this.#unread);
    // The rest may be the fragment of a dump that failed, which only the end can tell.
    const end = Math.max(bytes.lastIndexOf(NEWLINE) + 1, bytes.length - MAX_FRAGMENT_BYTES);
    const rest = bytes.subarray(this.#read(bytes.subarray(0, end), false));
    this.#unread = [rest];
    this.#unreadBytes = rest.length;
    this.#retryAt = rest.length * 2 + PIECE_BYTES;
  }

  /** Reads the rest, which must leave no value unfinished. */
  finish(): void {
    const bytes = Buffer.concat(this.#unread.splice(0));
    this.#unreadBytes = 0;
    if (endsInFragment(bytes.subarray(-MAX_FRAGMENT_BYTES).toString())) {
      const line = this.#line + countLineBreaks(bytes.toString('latin1').trimEnd());
      throw new LineError(line, 'the command that wrote this did not finish; its stderr says why');
    }
    this.#read(bytes, true);
    if (this.#open.length > 0) throw syntaxError(this.#line, 'Truncated');
  }

  /** Gives the number of bytes that it is done with. */
  #read(bytes: Buffer, isLast: boolean): number {
    const plain = new PlainJson(bytes);
    let at = 0;
    while (at < bytes.length) {
      const code = bytes[at];
      if (code === NEWLINE) this.#line++;
      // A log that was truncated under its writer has a hole of NULs.
      const isHole = code === 0 && this.#open.length === 0;
      if (
        code === NEWLINE ||
        code === 0x20 ||
        code === 0x0d ||
        code === 0x09 ||
        isHole ||
        this.#punctuates(code)
      ) {
        at++;
        continue;
      }
      const value = plain.parse(at, this.#line, this.#open.at(-1) instanceof JsonObject);
      if (value !== undefined) {
        this.#take(value, plain, plain.line);
        at = plain.at;
        continue;
      }
      const skipped = this.#open.length === 0 ? this.#debrisOfLog(plain.text, at) : 0;
      if (skipped > 0) {
        at += skipped;
        continue;
      }
      // A container that is too large for one piece is opened, and its members are parsed one by one.
      const mayOpen = (code === 0x7b || code === 0x5b) && bytes.length - at > PIECE_BYTES;
      const extent = measure(plain.text, at, mayOpen ? at + PIECE_BYTES : bytes.length);
      checkDepth(this.#open.length + extent.depth, this.#line);
      if (extent.end === undefined && mayOpen) {
        this.#open.push(code === 0x5b ? [] : new JsonObject(this.#line));
        this.#openedAt.push(this.#line);
        this.#expected = 'first';
        at++;
        continue;
      }
      if (extent.end === undefined && !isLast) break;
      if (extent.end === undefined && extent.depth === 0 && this.#open.length > 0)
        throw syntaxError(this.#line, 'Truncated');
      const { end = bytes.length } = extent;
      const parsed = parseValue(bytes.subarray(at, end), this.#line, extent.end === undefined, this.#onRepeat);
      this.#take(parsed, extent, this.#line + countLineBreaks(plain.text.slice(at, end)));
      at = end;
    }
    return at;
  }

  /**
   * The length of what a log may hold besides JSON: a note, since nohup joins stderr to stdout, or what a crash left of a
   * tuple. The start that is then glued to it lets go of that tuple's row.
   */
  #debrisOfLog(text: string, at: number): number {
    const line = text.slice(at, text.indexOf('\n', at) + 1).trimEnd();
    if (this.#listener.isInLog && NOTE.test(line)) return line.length;
    const length = line.endsWith(START_ENDING) ? line.lastIndexOf('{"time":') : 0;
    if (length > 0) this.cutLine = this.#line;
    return length;
  }

  get #expectsName(): boolean {
    return this.#expected === 'name' || (this.#expected === 'first' && !Array.isArray(this.#open.at(-1)));
  }

  /** Takes the commas, colons and closing brackets of the opened containers. */
  #punctuates(code: number): boolean {
    if (this.#open.length === 0) return false;
    const container = this.#open[this.#open.length - 1];
    const expected = this.#expected;
    const isList = Array.isArray(container);
    if (code === (isList ? 0x5d : 0x7d) && (expected === 'comma' || expected === 'first')) {
      this.#open.pop();
      if (container instanceof JsonObject)
        container.dropRepeats((...repeat) => this.#listener.onRepeat(...repeat, this.#open));
      this.#complete(container, this.#openedAt.pop() ?? 1);
    } else if (expected === 'comma' && code === 0x2c) this.#expected = isList ? 'value' : 'name';
    else if (expected === 'colon' && code === 0x3a) this.#expected = 'value';
    else if (code === 0x2f) throw syntaxError(this.#line, 'InvalidCommentToken');
    else if (expected === 'comma') throw syntaxError(this.#line, 'CommaExpected');
    else if (expected === 'colon') throw syntaxError(this.#line, 'ColonExpected');
    else if (code !== 0x22 && this.#expectsName) throw syntaxError(this.#line, 'PropertyNameExpected');
    else return false;
    return true;
  }

  readonly #onRepeat: OnRepeat = (name, line, earlierLine, parents) =>
    this.#listener.onRepeat(name, line, earlierLine, [...this.#open, ...parents]);

  #take(value: Json, size: { containers: number; values: number }, lastLine: number): void {
    const line = this.#line;
    this.#line = lastLine;
    if (this.#expectsName) {
      (this.#open.at(-1) as JsonObject).addName(value as string, line);
      this.#expected = 'colon';
      return;
    }
    // A null may be a row too.
    this.#objects += value === null ? 1 : size.containers;
    this.#values += size.values;
    if (this.#objects > MAX_OBJECTS) throw overLimit(line, MAX_OBJECTS, 'objects');
    if (this.#values > MAX_VALUES) throw overLimit(line, MAX_VALUES, 'values');
    this.#complete(value, line);
  }

  #complete(value: Json, line: number): void {
    const parent = this.#open.at(-1);
    this.#expected = parent ? 'comma' : 'value';
    if (!parent) {
      this.#objects = this.#values = 0;
      return this.#listener.onDocument(value, line);
    }
    const kept = this.#listener.onMember(value, line, this.#open);
    if (kept !== undefined) (Array.isArray(parent) ? parent : parent.values).push(kept);
  }
}
