import { GlobSet } from '../support/glob.js';
import { shortAttribute } from './asic.js';
import { storedName, withoutListMark } from './fields.js';
import { isPlaceholder, keepFields, type Row, storedValue } from './row.js';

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

  accepts(name: string): boolean {
    const shown = shortAttribute(name) ?? withoutListMark(name);
    const isIn = (globs: GlobSet): boolean => globs.matches(name) || globs.matches(shown);
    return (!this.#only || isIn(this.#only)) && !(this.#ignored && isIn(this.#ignored));
  }

  chosen(row: Row): Row {
    if (!this.isActive) return row;
    return keepFields(row, (name, value) => (!this.#only || !isPlaceholder(name, value)) && this.accepts(name));
  }

  others(row: Row): Row {
    return keepFields(row, (name, value) => !isPlaceholder(name, value) && !this.accepts(name));
  }
}

/** Whether a user's word for a field may also be meant as a glob. */
export function isFieldGlob(word: string): boolean {
  return /[*?[]/.test(word);
}

/** Gives the fields of a row that a user's word means: the one of that name, or else those that it matches as a glob. */
export function fieldsMeantBy(word: string): (row: Row) => Row {
  const filter = isFieldGlob(word) ? new FieldFilter({ fields: [word] }) : undefined;
  return (row) => {
    const name = storedName(row, word);
    const value = storedValue(row, name);
    return value !== undefined ? [name, value] : (filter?.chosen(row) ?? []);
  };
}
