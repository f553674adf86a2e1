// What each row of a diff turns into. One rule decides: only what B knows is written, and only what B knows to be
// absent is removed.
import { asStringChange, type Change, changeOf } from '../../model/change.js';
import type { DatabaseRef } from '../../model/database-ref.js';
import { twinOf } from '../../model/edit.js';
import { type FieldChoice, FieldFilter } from '../../model/field-filter.js';
import { splitKey } from '../../model/key.js';
import {
  EMPTY_ROW,
  fromMap,
  keepFields,
  looksSame,
  type Row,
  sameRow,
  toMap,
  withoutPlaceholder,
} from '../../model/row.js';
import { findMask, MASK, maskedFields, mention } from '../../model/secrets.js';
import { InputError } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import { quoted } from '../../support/wording.js';
import type { Knowledge } from '../knowledge.js';

/** One row as one side has it. */
export interface SideRow {
  readonly row: Row | undefined;
  readonly partial?: boolean;
  readonly type?: 'string';
}

export interface RowOptions extends FieldChoice {
  /** Count the placeholder `NULL` as a field. */
  readonly raw?: boolean;
}

/** A row with what its side can say of each field. */
class Witness {
  /** Without masks, which are no values. */
  readonly fields: Map<string, string>;
  readonly masked: readonly string[];
  readonly isWhole: boolean;
  readonly isFiltered: boolean;
  readonly #redisKey: string;
  readonly #knowledge: Knowledge;

  constructor(redisKey: string, table: string, { row, partial }: SideRow, knowledge: Knowledge) {
    this.fields = toMap(withoutPlaceholder(row ?? []));
    this.masked = maskedFields(table, row ?? []);
    for (const name of this.masked) this.fields.delete(name);
    this.isWhole = !!row && !partial;
    this.isFiltered = !this.isWhole && knowledge.isFiltered(redisKey);
    this.#redisKey = redisKey;
    this.#knowledge = knowledge;
  }

  /** `trustsFilter`: a field that its filter shows for other rows would have been shown for this one. */
  knows(name: string, trustsFilter: boolean): boolean {
    if (this.masked.includes(name)) return false;
    if (this.isWhole || this.fields.has(name) || this.fields.has(twinOf(name))) return true;
    return (
      this.#knowledge.lacks(this.#redisKey, name) ||
      (trustsFilter && this.isFiltered && this.#knowledge.shows(name))
    );
  }
}

export class RowDifferences {
  readonly changes: Change[] = [];
  /** The rows that were not compared, or not in full. */
  uncompared = 0;
  readonly #ref: DatabaseRef;
  readonly #a: Knowledge;
  readonly #b: Knowledge;
  readonly #options: RowOptions;
  readonly #filter: FieldFilter;

  constructor(ref: DatabaseRef, a: Knowledge, b: Knowledge, options: RowOptions) {
    [this.#ref, this.#a, this.#b, this.#options] = [ref, a, b, options];
    this.#filter = new FieldFilter(options);
  }

  #add(
    redisKey: string,
    row: Row | undefined,
    prev: Row | undefined,
    { type, partial }: Omit<SideRow, 'row'>,
  ): void {
    const change = { ...changeOf(this.#ref, redisKey, row, prev), partial: partial || undefined };
    this.changes.push(type ? asStringChange(change) : change);
  }

  #isChosen(row: Row): boolean {
    return !this.#options.fields || this.#filter.chosen(row).length > 0;
  }

  compare(redisKey: string, a: SideRow, b: SideRow): void {
    const { separator } = this.#ref;
    const type = b.type ?? a.type;
    const hasMask = findMask(redisKey, separator, a.row ?? []) ?? findMask(redisKey, separator, b.row ?? []);
    const isPlain =
      !hasMask &&
      !a.partial &&
      !b.partial &&
      !this.#filter.isActive &&
      !this.#a.isRecorded &&
      !this.#b.isRecorded;
    if (hasMask === 'the key' || (!a.row && this.#a.hides(redisKey)) || (!b.row && this.#b.hides(redisKey)))
      this.uncompared++;
    else if (a.row && b.row && isPlain) {
      if (!looksSame(a.row, b.row, this.#options.raw ?? false)) this.#add(redisKey, b.row, a.row, { type });
    } else if (a.row && !b.row && (type || this.#b.isAbsent(redisKey))) {
      if (this.#isChosen(a.row)) this.#add(redisKey, undefined, a.row, { type });
    } else if (b.row && !a.row && (type || this.#a.isAbsent(redisKey) || !this.#a.isFiltered(redisKey))) {
      const masked = hasMask ? maskedFields(splitKey(redisKey, separator).table, b.row) : [];
      const partial = b.partial || masked.length > 0 || !(type || this.#a.isAbsent(redisKey));
      const row = hasMask ? keepFields(b.row, (name) => !masked.includes(name)) : b.row;
      if (this.#isChosen(b.row)) this.#add(redisKey, row, undefined, { type, partial });
      if (hasMask) this.uncompared++;
    } else if (!b.row && !this.#b.isFiltered(redisKey)) this.uncompared++;
    else this.#compareFields(redisKey, a, b, type);
  }

  #refuse(redisKey: string, what: string): never {
    throw new InputError(
      `one side is partial and lacks ${what}${quoted(mention(redisKey, this.#ref.separator))}, which its filter may have left out; ` +
        `give the same ${option('fields')} or ${option('ignoreFields')} as made it`,
    );
  }

  /** A SET replaces its row, so the fields that are not compared keep A's values. */
  #compareFields(redisKey: string, rowA: SideRow, rowB: SideRow, type: 'string' | undefined): void {
    const { table } = splitKey(redisKey, this.#ref.separator);
    const [a, b] = [new Witness(redisKey, table, rowA, this.#a), new Witness(redisKey, table, rowB, this.#b)];
    // Beside a whole row, a partial one may have been written by hand, and speaks only of its own fields.
    const trustsFilter = this.#filter.isActive || !rowA.row || !rowB.row || (!a.isWhole && !b.isWhole);
    const sameLists = this.#a.isRecorded || this.#b.isRecorded;
    const next = new Map(a.fields);
    const lostSecrets: string[] = [];
    let [compared, unknown] = [0, 0];
    for (const name of new Set([...a.fields.keys(), ...a.masked, ...b.fields.keys(), ...b.masked])) {
      if (!this.#filter.accepts(name) || (sameLists && !a.fields.has(name) && a.fields.has(twinOf(name))))
        continue;
      const value = b.fields.get(name) ?? (sameLists ? b.fields.get(twinOf(name)) : undefined);
      const isNew = a.isFiltered && !a.masked.includes(name) && (b.isFiltered || this.#filter.isActive);
      if (!b.knows(name, trustsFilter)) {
        if (b.isFiltered && !b.masked.includes(name) && (a.isFiltered || this.#filter.isActive))
          this.#refuse(redisKey, `${quoted(name)} of `);
        unknown++;
      } else if (value === undefined) {
        compared++;
        if (!next.delete(name)) lostSecrets.push(name, MASK);
      } else if (isNew || a.knows(name, trustsFilter)) {
        compared++;
        next.set(name, value);
      } else unknown++;
    }
    const given = rowA.row && rowB.row;
    if (!given && compared === 0 && !this.#options.fields) this.#refuse(redisKey, '');
    if (unknown > 0) this.uncompared++;
    const [before, after] = [[...fromMap(a.fields), ...lostSecrets], fromMap(next)];
    if (sameRow(before, after)) return;
    const partial = !a.isWhole || a.masked.length > 0;
    if (given || !rowA.row)
      this.#add(redisKey, after.length > 0 || partial ? after : EMPTY_ROW, rowA.row && before, {
        type,
        partial,
      });
    else
      this.#add(
        redisKey,
        [],
        keepFields(before, (name) => !next.has(name)),
        { partial: true },
      );
  }
}
