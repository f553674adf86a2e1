// The quick way through well-formed JSON. A row's fields go straight into one string, with no string for
// each, which JSON.parse cannot do. Whatever is unusual, or wrong, is left to the full parser.
import { type Json, JsonNumber, JsonObject, PackedObject } from '../../../support/json-value.js';

/** The most that is parsed at once. */
export const PIECE_BYTES = 64 * 1024;
const MAX_DEPTH = 8;
/** V8 copies a shorter slice. A longer one would keep the whole chunk in memory. */
const COPIED_SLICE = 13;
const WORD = /(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null)(?=[ \t\r\n,\]}])/y;
const LITERALS = new Map([
  ['true', true],
  ['false', false],
  ['null', null],
]);

const packing = Buffer.allocUnsafe(PIECE_BYTES);
/** For each hash of a name, the number of the last object that had it. */
const seenIn = new Uint32Array(2 ** 16);
let objectNumber = 0;

/** Each method gives undefined if the value is not plain, or does not end before the limit. */
export class PlainJson {
  /** Where the last value ended, and what it held. */
  at = 0;
  line = 0;
  containers = 0;
  values = 0;
  readonly #bytes: Buffer;
  /** The bytes as Latin-1. */
  readonly text: string;
  #limit = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
    this.text = bytes.toString('latin1');
  }

  /** Only a member of an object may be packed. */
  parse(start: number, line: number, isMember: boolean): Json | undefined {
    this.at = start;
    this.line = line;
    this.containers = this.values = 0;
    this.#limit = Math.min(this.#bytes.length, start + PIECE_BYTES);
    return this.#value(0, isMember);
  }

  /** The next byte that is not white space, or 0 at the limit. */
  #peek(): number {
    for (let at = this.at; at < this.#limit; at++) {
      const code = this.#bytes[at];
      if (code === 0x0a) this.line++;
      else if (code !== 0x20 && code !== 0x0d && code !== 0x09) {
        this.at = at;
        return code;
      }
    }
    this.at = this.#limit;
    return 0;
  }

  #takes(code: number): boolean {
    if (this.#peek() !== code) return false;
    this.at++;
    return true;
  }

  #value(depth: number, isMember: boolean): Json | undefined {
    const code = this.#peek();
    this.values++;
    if (code === 0x22 /* " */) return this.#string();
    if (code === 0x7b /* { */ || code === 0x5b /* [ */) {
      this.containers++;
      this.at++;
      if (depth === MAX_DEPTH) return undefined;
      return code === 0x5b
        ? this.#list(depth + 1)
        : ((isMember ? this.#packed() : undefined) ?? this.#object(depth + 1));
    }
    WORD.lastIndex = this.at;
    if (code === 0 || !WORD.test(this.text)) return undefined;
    const word = this.text.slice(this.at, WORD.lastIndex);
    this.at = WORD.lastIndex;
    return code > 0x39 ? LITERALS.get(word) : new JsonNumber(word);
  }

  #string(): string | undefined {
    const bytes = this.#bytes;
    const start = this.at + 1;
    let bits = 0;
    let hasEscape = false;
    for (let at = start; at < this.#limit; at++) {
      const code = bytes[at];
      bits |= code;
      if (code === 0x5c /* \ */) {
        hasEscape = true;
        at++;
      } else if (code < 0x20) return undefined;
      else if (code === 0x22) {
        this.at = at + 1;
        if (!hasEscape && bits < 0x80 && at - start < COPIED_SLICE) return this.text.slice(start, at);
        const text = hasEscape
          ? unescaped(bytes.toString(undefined, start - 1, at + 1))
          : bytes.toString(undefined, start, at);
        return bits >= 0x80 && text?.includes('\ufffd') ? undefined : text;
      }
    }
    return undefined;
  }

  #list(depth: number): Json[] | undefined {
    const items: Json[] = [];
    if (this.#takes(0x5d /* ] */)) return items;
    do {
      const item = this.#value(depth, false);
      if (item === undefined) return undefined;
      items.push(item);
    } while (this.#takes(0x2c /* , */));
    return this.#takes(0x5d) ? items : undefined;
  }

  #object(depth: number): JsonObject | undefined {
    const object = new JsonObject(this.line);
    if (this.#takes(0x7d /* } */)) return object;
    do {
      const name = this.#peek() === 0x22 ? this.#string() : undefined;
      if (name === undefined) return undefined;
      object.addName(name, this.line);
      const value = this.#takes(0x3a /* : */) ? this.#value(depth, true) : undefined;
      if (value === undefined) return undefined;
      object.values.push(value);
    } while (this.#takes(0x2c));
    return this.#takes(0x7d) && !object.hasRepeats ? object : undefined;
  }

  /** An object of three or more ASCII strings. Smaller ones, and names with a colon, may have a meaning of their own. */
  #packed(): PackedObject | undefined {
    const { at: start, line } = this;
    const bytes = this.#bytes;
    const limit = this.#limit;
    const into = packing;
    let length = 0;
    objectNumber++;
    for (let members = 1, isName = true; this.#takes(0x22); isName = !isName) {
      let at = this.at;
      let hash = 0;
      for (; at < limit; at++) {
        const code = bytes[at];
        if (code === 0x22 || code === 0x5c || code < 0x20 || code > 0x7e || (isName && code === 0x3a)) break;
        into[length++] = code;
        hash = (hash * 31 + code) & 0xffff;
      }
      if (at === limit || bytes[at] !== 0x22 || (isName && seenIn[hash] === objectNumber)) break;
      if (isName) seenIn[hash] = objectNumber;
      this.at = at + 1;
      if (!isName && members >= 3 && this.#takes(0x7d)) {
        this.values += members;
        return new PackedObject(into.toString('latin1', 0, length));
      }
      if (!this.#takes(isName ? 0x3a : 0x2c)) break;
      if (!isName) members++;
      into[length++] = 0;
    }
    this.at = start;
    this.line = line;
    return undefined;
  }
}

function unescaped(literal: string): string | undefined {
  try {
    const text = JSON.parse(literal) as string;
    return text.isWellFormed() ? text : undefined;
  } catch {
    return undefined;
  }
}
