import { GlobSet } from '../support/glob.js';
import { shortAttribute } from './asic.js';
import { withoutListMark } from './fields.js';
import { isPlaceholder, keepFields, type Row } from './row.js';

export interface FieldChoice {
  /** Globs for the only fields to keep. */
  readonly fields?: readonly string[];
  /** Globs for fields to leave out. */
  readonly ignoreFields?: readonly string[];
}

/** Some of a row's fields. A list is matched with or without its `@`, and an attribute by its short name too. */
export class FieldFilter {
  readonly #only: GlobSet | undefined;
  readonly #ignored: GlobSet | undefined;

  constructor({ fields: only, ignoreFields: ignored }: FieldChoice) {
    this.#only = only && new GlobSet(only);
    this.#ignored = ignored && new GlobSet(ignored);
  }

  get isActive(): boolean {
    return this.#only !== undefined || this.#ignored !== undefined;
  }

  #accepts(name: string): boolean {
    const shown = shortAttribute(name) ?? withoutListMark(name);
    const isIn = (globs: GlobSet): boolean => globs.matches(name) || globs.matches(shown);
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
}
