// Redis's glob rules, matched here: older servers take exponential time on patterns such as *a*a*a*b.
import { Buffer } from 'node:buffer';
import { fromBytes, toBuffer } from './bytes.js';
import { longestOf } from './collections.js';
import { InputError } from './errors.js';
import { quoted } from './wording.js';

const STAR = -1;
/** A byte, a star, or the table of the bytes that a `?` or a class accepts. */
type Token = number | Uint8Array;

export function escapeGlob(text: string): string {
  return text.replace(/[\\*?[\]]/g, '\\$&');
}

/** One character per byte, because Redis matches bytes. */
function byteString(text: string): string {
  return /[\u0080-\uffff]/.test(text) ? toBuffer(text).toString('latin1') : text;
}

function readClass(pattern: string, start: number): { accepted: Uint8Array; end: number } {
  const negated = pattern[start] === '^';
  const accepted = new Uint8Array(256).fill(Number(negated));
  let at = negated ? start + 1 : start;
  for (; at < pattern.length && pattern[at] !== ']'; at++) {
    const escaped = pattern[at] === '\\' && at + 1 < pattern.length;
    if (escaped) at++;
    const from = pattern.charCodeAt(at);
    if (!escaped && pattern[at + 1] === '-' && at + 2 < pattern.length) at += 2;
    const to = pattern.charCodeAt(at);
    accepted.fill(Number(!negated), Math.min(from, to), Math.max(from, to) + 1);
  }
  return { accepted, end: at };
}

function tokenize(pattern: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < pattern.length; at++) {
    if (pattern[at] === '*') tokens.push(STAR);
    else if (pattern[at] === '?') tokens.push(new Uint8Array(256).fill(1));
    else if (pattern[at] === '[') {
      const { accepted, end } = readClass(pattern, at + 1);
      tokens.push(accepted);
      at = end;
    } else tokens.push(pattern.charCodeAt(pattern[at] === '\\' && at + 1 < pattern.length ? ++at : at));
  }
  return tokens;
}

export class Glob {
  readonly pattern: string;
  /** The text that every match starts with. */
  readonly prefix: string;
  /** The runs of plain text, with some wildcard between each two. The first and the last may be empty. */
  readonly runs: readonly string[];
  /** Whether the prefix is the only match. */
  readonly isLiteral: boolean;
  readonly #tokens: Token[];
  readonly #matchesAll: boolean;

  constructor(pattern: string) {
    this.pattern = pattern;
    this.#tokens = tokenize(byteString(pattern));
    const runs: number[][] = [[]];
    for (const token of this.#tokens) {
      if (typeof token === 'number' && token !== STAR) runs[runs.length - 1].push(token);
      else runs.push([]);
    }
    this.runs = runs.map((bytes) => fromBytes(Buffer.from(bytes)));
    this.prefix = this.runs[0];
    this.isLiteral = runs.length === 1;
    this.#matchesAll = pattern === '*';
  }

  /** The longest text that every match holds. */
  get longestRun(): string {
    return longestOf(this.runs);
  }

  matches(text: string): boolean {
    if (this.#matchesAll) return true;
    if (this.isLiteral) return text === this.prefix;
    const tokens = this.#tokens;
    const bytes = byteString(text);
    let next = 0;
    // Only the latest star is ever retried, which bounds the work at pattern length times text length.
    let afterStar = -1;
    let starEnd = 0;
    for (let at = 0; at < bytes.length; ) {
      const token = next < tokens.length ? tokens[next] : NaN;
      const byte = bytes.charCodeAt(at);
      if (token === STAR) {
        afterStar = ++next;
        if (afterStar === tokens.length) return true;
        starEnd = at;
      } else if (typeof token === 'number' ? token === byte : token[byte]) {
        next++;
        at++;
      } else if (afterStar < 0) return false;
      else {
        next = afterStar;
        at = ++starEnd;
      }
    }
    while (tokens[next] === STAR) next++;
    return next === tokens.length;
  }
}

/** Any of several globs. Literal ones are looked up, so thousands of named keys stay cheap. */
export class GlobSet {
  readonly globs: readonly Glob[];
  readonly #literals: Set<string>;
  readonly #wildcards: Glob[];

  constructor(patterns: readonly string[]) {
    this.globs = patterns.map((pattern) => new Glob(pattern));
    this.#literals = new Set(this.globs.filter((glob) => glob.isLiteral).map((glob) => glob.prefix));
    this.#wildcards = this.globs.filter((glob) => !glob.isLiteral);
  }

  matches(text: string): boolean {
    for (const glob of this.#wildcards) if (glob.matches(text)) return true;
    return this.#literals.has(text);
  }
}

/** A comma after a backslash belongs to its item, as in any glob. */
export function splitList(list: string): string[] {
  const items = list.split(/(?<!(?<!\\)\\(?:\\\\)*),/).map((item) => item.trim());
  if (items.includes('')) throw new InputError(`the list ${quoted(list)} has an empty item`);
  return items;
}
