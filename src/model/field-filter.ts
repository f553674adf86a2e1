import { type Change, identityOf } from './change.js';
import { withoutListMark } from './fields.js';
import { GlobSet } from './glob.js';
import { isPlaceholder, keepFields, looksSame, type Row } from './row.js';

/** `--field` and `--ignore-field`. A list is matched with or without its `@`. */
export class FieldFilter {
  readonly #only: GlobSet | undefined;
  readonly #ignored: GlobSet | undefined;
  /** Rows that were shown and then lost every chosen field. Their DEL must still be shown. */
  readonly #emptied = new Set<string>();

  constructor(only: readonly string[] | undefined, ignored: readonly string[] | undefined) {
    this.#only = only && new GlobSet(only);
    this.#ignored = ignored && new GlobSet(ignored);
  }

  get isActive(): boolean {
    return this.#only !== undefined || this.#ignored !== undefined;
  }

  #accepts(name: string): boolean {
    const isIn = (globs: GlobSet): boolean => globs.matches(name) || globs.matches(withoutListMark(name));
    return (!this.#only || isIn(this.#only)) && !(this.#ignored && isIn(this.#ignored));
  }

  chosen(row: Row): Row {
    if (!this.isActive) return row;
    return keepFields(
      row,
      (name, value) => (!this.#only || !isPlaceholder(name, value)) && this.#accepts(name),
    );
  }

  others(row: Row): Row {
    return keepFields(row, (name, value) => !isPlaceholder(name, value) && !this.#accepts(name));
  }

  /** The change as seen through the filter, or nothing if no chosen field is involved. */
  view(change: Change, { raw, unchanged }: { raw: boolean; unchanged: boolean }): Change | undefined {
    if (this.isActive) {
      const row = change.row && this.chosen(change.row);
      const prev = change.prev && this.chosen(change.prev);
      change = { ...change, row, prev };
      if (this.#only && !row?.length && !prev?.length) {
        return !row && this.#emptied.delete(identityOf(change)) ? change : undefined;
      }
      if (this.#only && row?.length === 0) this.#emptied.add(identityOf(change));
      else if (this.#emptied.size > 0) this.#emptied.delete(identityOf(change));
    }
    return !unchanged && change.row && change.prev && looksSame(change.row, change.prev, raw)
      ? undefined
      : change;
  }
}
