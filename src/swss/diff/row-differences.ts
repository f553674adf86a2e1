// What each row of a diff turns into, once both sides of it are known.
import { asStringChange, type Change, changeOf } from '../../model/change.js';
import { applyEdit } from '../../model/edit.js';
import { type FieldChoice, FieldFilter } from '../../model/field-filter.js';
import { withoutListMark } from '../../model/fields.js';
import { EMPTY_ROW, keepFields, looksSame, type Row, toMap, withoutPlaceholder } from '../../model/row.js';
import { HeldStore } from '../held-store.js';
import type { Store } from '../source.js';
import { type Lacking, lackingIn } from './filtered-rows.js';

/** A row, and if it is partial, the names beside its own that it is known to lack. */
interface Side {
  readonly row: Row;
  readonly absent: readonly string[] | undefined;
}

/** The part of `row` that a side can speak for. */
function knownTo({ row: own, absent }: Side, row: Row): Row {
  if (!absent) return row;
  const names = new Set([...toMap(withoutPlaceholder(own)).keys(), ...absent].map(withoutListMark));
  return keepFields(row, (name) => names.has(withoutListMark(name)));
}

/** The row that A must become, or undefined if they agree. A SET replaces, so fields that were not compared keep A's values. */
function updatedRow(a: Side, b: Side, filter: FieldFilter, raw: boolean): Row | undefined {
  const before = filter.chosen(knownTo(b, a.row));
  const after = filter.chosen(knownTo(a, b.row));
  if (looksSame(before, after, raw)) return undefined;
  if (!filter.isActive && !a.absent && !b.absent) return after;
  const compared = toMap(before);
  const kept = keepFields(withoutPlaceholder(a.row), (name) => !compared.has(name));
  return applyEdit(kept, { kind: 'merge', redisKey: '', fields: after, style: 'exact' }) ?? EMPTY_ROW;
}

export class RowDifferences {
  readonly changes: Change[] = [];
  readonly #a: HeldStore;
  readonly #heldB: HeldStore | undefined;
  readonly #options: FieldChoice & { readonly raw?: boolean };
  readonly #filter: FieldFilter;
  readonly #lackingInA: Lacking;
  readonly #lackingInB: Lacking;

  constructor(a: HeldStore, b: Store, options: FieldChoice & { readonly raw?: boolean }) {
    this.#a = a;
    this.#heldB = b instanceof HeldStore ? b : undefined;
    this.#options = options;
    this.#filter = new FieldFilter(options);
    this.#lackingInA = lackingIn(a, options);
    this.#lackingInB = lackingIn(b, options);
  }

  #add(
    redisKey: string,
    row: Row | undefined,
    prev: Row | undefined,
    marks: Pick<Change, 'type' | 'partial'>,
  ): void {
    if (this.#options.fields && !(row && prev) && this.#filter.chosen(row ?? prev ?? []).length === 0) return;
    const change = { ...changeOf(this.#a.ref, redisKey, row, prev), partial: marks.partial };
    this.changes.push(marks.type ? asStringChange(change) : change);
  }

  onlyInA(redisKey: string, row: Row): void {
    const type = this.#a.strings.has(redisKey) ? 'string' : undefined;
    const fields = !type && this.#lackingInB(redisKey, row, this.#a.partial.has(redisKey));
    if (!fields) this.#add(redisKey, undefined, row, { type });
    else if (fields.length > 0) this.#add(redisKey, [], fields, { partial: true });
  }

  onlyInB(redisKey: string, { row = [], type, partial }: Change): void {
    const fields = !type && this.#lackingInA(redisKey, row, !!partial);
    this.#add(redisKey, fields || row, undefined, { type, partial: fields ? true : partial });
  }

  /** A partial row says nothing of the fields that it lacks, unless it is known which were asked for. */
  inBoth(redisKey: string, prev: Row, { row = [], type, partial }: Change): void {
    const absentInA = this.#a.partial.get(redisKey);
    const absentInB = partial && (this.#heldB?.partial.get(redisKey) ?? []);
    const areFiltered = !this.#a.isRecorded && !this.#heldB?.isRecorded;
    const areAlike = !!absentInA && !!absentInB;
    const isAllOfA = areFiltered && (areAlike || this.#filter.isActive);
    // Here a mistake would remove fields, and `ignoreFields` does not show what else was left out.
    const isAllOfB = areFiltered && (areAlike || !!this.#options.fields);
    const next = updatedRow(
      { row: prev, absent: isAllOfA ? undefined : absentInA },
      { row, absent: isAllOfB ? undefined : absentInB },
      this.#filter,
      this.#options.raw ?? false,
    );
    if (next) this.#add(redisKey, next, prev, { type, partial: absentInA && true });
  }
}
