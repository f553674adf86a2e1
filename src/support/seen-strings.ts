import { obtain } from './collections.js';

const FIRST_SLOTS = 1024;

/** FNV-1a, and never 0, which marks a free slot. */
function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash ^ (hash >>> 15) || 1;
}

/**
 * Drops repeats from pages of strings. A Set of a large scan's keys costs a fifth of a dump's time, so this keeps
 * each page as one text, and looks into it only when a hash comes again.
 */
export class SeenStrings {
  /** Pairs of a string's hash and its page's number, with open addressing. */
  #slots = new Int32Array(2 * FIRST_SLOTS);
  #size = 0;
  readonly #pages: string[] = [];

  /** The strings that have not come before. */
  fresh(page: readonly string[]): string[] {
    while (4 * (this.#size + page.length) > this.#slots.length) this.#grow();
    const slots = this.#slots;
    const mask = slots.length - 2;
    const kept: string[] = [];
    const opened = new Map<number, Set<string>>();
    const isOn = (number: number, text: string): boolean =>
      number === this.#pages.length
        ? kept.includes(text)
        : obtain(opened, number, () => new Set(JSON.parse(this.#pages[number]) as string[])).has(text);
    for (const text of page) {
      const hash = hashOf(text);
      let at = hash & mask;
      while (slots[at] !== 0 && !(slots[at] === hash && isOn(slots[at + 1], text))) at = (at + 2) & mask;
      if (slots[at] !== 0) continue;
      slots[at] = hash;
      slots[at + 1] = this.#pages.length;
      kept.push(text);
    }
    this.#size += kept.length;
    this.#pages.push(JSON.stringify(kept));
    return kept;
  }

  #grow(): void {
    const old = this.#slots;
    const slots = (this.#slots = new Int32Array(old.length * 2));
    const mask = slots.length - 2;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from] === 0) continue;
      let at = old[from] & mask;
      while (slots[at] !== 0) at = (at + 2) & mask;
      slots[at] = old[from];
      slots[at + 1] = old[from + 1];
    }
  }
}
