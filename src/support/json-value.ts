import { isDeepStrictEqual } from 'node:util';

/** A number with its digits as written. */
export class JsonNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** An object of strings in a fraction of its memory: names and values in turn, joined by NUL unless one holds it. */
export class PackedObject {
  readonly packed: string | readonly string[];

  constructor(packed: string | readonly string[]) {
    this.packed = packed;
  }
}

/** For more names than this, sorting their hashes takes far less time and memory than a Set of them. */
const MANY_NAMES = 10_000;

function shareHash(names: readonly string[]): boolean {
  const hashes = new Float64Array(names.length).map((_, n) => {
    const name = names[n];
    let high = 0;
    let low = 0;
    for (let i = 0; i < name.length; i++) {
      high = Math.imul(high ^ name.charCodeAt(i), 0x01000193);
      low = Math.imul(low + name.charCodeAt(i), 0x5bd1e995);
    }
    return high * 2 ** 20 + (low >>> 12);
  });
  return hashes.sort().some((hash, i) => hash === hashes[i + 1]);
}

export class JsonObject {
  readonly names: string[] = [];
  readonly values: Json[] = [];
  /** Private, so that comparing two objects ignores where they stood. */
  readonly #line: number;
  /** The line of each member, when they are not all on the object's first line. */
  #memberLines: number[] | undefined;

  constructor(line: number) {
    this.#line = line;
  }

  get line(): number {
    return this.#line;
  }

  lineOf(index: number): number {
    return this.#memberLines?.[index] ?? this.#line;
  }

  addName(name: string, line: number): void {
    if (line !== this.#line) (this.#memberLines ??= this.names.map(() => this.#line)).push(line);
    this.names.push(name);
  }

  get(name: string): Json | undefined {
    const { names } = this;
    for (let i = 0; i < names.length; i++) if (names[i] === name) return this.values[i];
    return undefined;
  }

  get hasRepeats(): boolean {
    const { names } = this;
    if (names.length < 12) return names.some((name, i) => names.indexOf(name) < i);
    return (names.length < MANY_NAMES || shareHash(names)) && new Set(names).size < names.length;
  }

  /** Keeps the last value of each name. `onConflict` hears of a name that had another value before. */
  dropRepeats(onConflict: (name: string, line: number, earlierLine: number) => void): void {
    const { names, values } = this;
    if (!this.hasRepeats) return;
    const places = new Map<string, number>();
    for (let i = 0; i < names.length; i++) {
      const earlier = places.get(names[i]);
      if (earlier !== undefined && !isDeepStrictEqual(values[earlier], values[i]))
        onConflict(names[i], this.lineOf(i), this.lineOf(earlier));
      const kept = earlier ?? places.size;
      places.set(names[i], kept);
      [names[kept], values[kept]] = [names[i], values[i]];
      if (this.#memberLines) this.#memberLines[kept] = this.#memberLines[i];
    }
    names.length = values.length = places.size;
  }
}

export type Json = string | boolean | null | JsonNumber | Json[] | JsonObject | PackedObject;
