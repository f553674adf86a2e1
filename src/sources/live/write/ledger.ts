import type { DatabaseRef } from '../../../model/database-ref.js';
import type { Edit } from '../../../model/edit.js';
import { mention } from '../../../model/secrets.js';
import { counted, grouped, quoted } from '../../../support/wording.js';

type Fate = 'written' | 'unknown';

/** Which edits of a write went in, for the message of one that did not finish. */
export class Ledger {
  readonly #edits: readonly Edit[];
  readonly #ref: DatabaseRef;
  readonly #spans: { readonly fate: Fate; readonly start: number; end: number }[] = [];

  constructor(edits: readonly Edit[], ref: DatabaseRef) {
    this.#edits = edits;
    this.#ref = ref;
  }

  /** Spans must come in order. Those that are never recorded were not written. */
  record(fate: Fate, start: number, end: number): void {
    const last = this.#spans.at(-1);
    if (last?.fate === fate && last.end === start) last.end = end;
    else if (end > start) this.#spans.push({ fate, start, end });
  }

  get isEmpty(): boolean {
    return this.#spans.length === 0;
  }

  describe(): string {
    const total = this.#edits.length;
    const [first] = this.#spans;
    if (!first) return 'nothing was written';
    if (first.fate === 'unknown' && first.end - first.start === total)
      return 'the outcome of the write is unknown, and it was not sent again; check with dump';
    const name = (index: number): string => quoted(mention(this.#edits[index].redisKey, this.#ref.separator));
    const range = (start: number, end: number): string =>
      `${counted(end - start, 'row')}, ${name(start)} to ${name(end - 1)}`;
    const parts: string[] = [];
    let told = 0;
    for (const { fate, start, end } of this.#spans) {
      if (start > told) parts.push(`not written: ${range(told, start)}`);
      if (fate === 'unknown') parts.push(`the outcome is unknown for ${range(start, end)}`);
      else if (start > 0) parts.push(`written: ${range(start, end)}`);
      else
        parts.push(
          `the first ${grouped(end)} of ${counted(total, 'changed row')} were written, through ${name(end - 1)}`,
        );
      told = end;
    }
    if (told < total) parts.push(`the last ${grouped(total - told)} were not written`);
    return parts.join('; ');
  }
}
