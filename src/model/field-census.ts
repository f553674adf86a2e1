import { nearField } from '../support/near-miss.js';
import { quoted } from '../support/wording.js';
import { shortAttribute } from './asic.js';
import { fieldsMeantBy } from './field-filter.js';
import { withoutListMark } from './fields.js';
import type { Row } from './row.js';

/** A suggestion is not worth the memory of every name that a huge table has. */
const MAX_NAMES = 2000;

/** Finds out which of the fields that a user named are in no row, as after a typo. */
export class FieldCensus {
  readonly #unseen: Map<string, (row: Row) => Row>;
  readonly #seenNames = new Set<string>();
  #rows = 0;

  constructor(words: readonly string[]) {
    this.#unseen = new Map(words.map((word) => [word, fieldsMeantBy(word)]));
  }

  /** Whether every field has been seen. */
  get isDone(): boolean {
    return this.#unseen.size === 0;
  }

  count(row: Row | undefined): void {
    if (!row || this.isDone) return;
    for (const [word, meant] of this.#unseen) if (meant(row).length > 0) this.#unseen.delete(word);
    this.#rows++;
    for (let i = 0; i < row.length && this.#seenNames.size < MAX_NAMES; i += 2) this.#seenNames.add(row[i]);
  }

  hasSeen(word: string): boolean {
    return !this.#unseen.has(word);
  }

  /** Undefined if every field was seen, or no row was. `isWaiting`: it may still come. */
  complaint({ isWaiting = false } = {}): string | undefined {
    if (this.#rows === 0 || this.isDone) return undefined;
    const words = [...this.#unseen.keys()];
    const names = Array.from(this.#seenNames, (name) => shortAttribute(name) ?? withoutListMark(name));
    const meant = words.flatMap((word) => nearField(word, [...names, ...this.#seenNames]) ?? []).map(quoted);
    const advice = meant.length > 0 ? `; did you mean ${meant.join(' and ')}?` : '';
    return `no selected row has the field ${words.map(quoted).join(' or ')}${isWaiting ? ' yet' : ''}${advice}`;
  }
}
