import { isDeepStrictEqual } from 'node:util';
import { quoted } from './wording.js';
import { LineError } from './line-error.js';

/** A number with its digits as written. */
export class JsonNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export class JsonObject {
  names: string[];
  values: Json[];
  /** Private, so that comparing two objects ignores where they stood. */
  readonly #line: number;
  /** The line of each member, when they are not all on the object's first line. */
  #memberLines: number[] | undefined;

  constructor(names: string[], values: Json[], line: number) {
    this.names = names;
    this.values = values;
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
    const index = this.names.indexOf(name);
    return index < 0 ? undefined : this.values[index];
  }

  /**
   * Checks a complete object and makes it small, since a file may hold millions. `previous` is the
   * last one at the same depth, which mostly has the same names.
   */
  seal(previous: JsonObject | undefined): void {
    const { names } = this;
    if (previous?.names.length === names.length && names.every((name, i) => name === previous.names[i])) {
      this.names = previous.names;
    } else this.#checkRepeats();
    this.values = this.values.slice();
    this.#memberLines &&= this.#memberLines.slice();
  }

  /** Drops a member that is repeated exactly, and refuses one that is repeated with another value. */
  #checkRepeats(): void {
    const { names, values } = this;
    if (
      names.length < 12
        ? names.every((name, i) => names.indexOf(name) === i)
        : new Set(names).size === names.length
    )
      return;
    const first = new Map<string, number>();
    for (let i = 0; i < names.length; i++) {
      const earlier = first.get(names[i]);
      if (earlier === undefined) {
        const kept = first.size;
        first.set(names[i], kept);
        [names[kept], values[kept]] = [names[i], values[i]];
        if (this.#memberLines) this.#memberLines[kept] = this.#memberLines[i];
      } else if (!isDeepStrictEqual(values[earlier], values[i])) {
        throw new LineError(
          this.lineOf(i),
          `${quoted(names[i])} is also on line ${this.lineOf(earlier)}, with another value; keep one`,
        );
      }
    }
    names.length = values.length = first.size;
  }
}

export type Json = string | boolean | null | JsonNumber | Json[] | JsonObject;
