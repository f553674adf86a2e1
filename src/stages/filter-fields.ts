import { type Change, identityOf, type Stage } from '../model/change.js';
import { type FieldChoice, FieldFilter } from '../model/field-filter.js';
import { looksSame } from '../model/row.js';
import { perChange } from './per-change.js';

export interface FilterOptions extends FieldChoice {
  /** Keep changes that leave the chosen fields as they were. */
  readonly unchanged?: boolean;
  /** Count the placeholder `NULL` as a field. */
  readonly raw?: boolean;
}

/** Leaves fields out, and marks each SET `partial`. With `fields`, a row that has none of them goes too. */
export function filterFields(options: FilterOptions): Stage {
  const filter = new FieldFilter(options);
  if (!filter.isActive) return (stream) => stream;
  return perChange(() => {
    // Rows that were shown and then lost every chosen field. Their DEL must still be shown.
    const emptied = new Set<string>();
    return (whole) => {
      const row = whole.row && filter.chosen(whole.row);
      const prev = whole.prev && filter.chosen(whole.prev);
      const change: Change = row ? { ...whole, row, prev, partial: true } : { ...whole, prev };
      if (options.fields && !row?.length && !prev?.length)
        return !row && emptied.delete(identityOf(change)) ? change : undefined;
      if (options.fields && row?.length === 0) emptied.add(identityOf(change));
      else if (emptied.size > 0) emptied.delete(identityOf(change));
      // A failed request that would have changed nothing may have been for any of the fields.
      const mayConcernThem = whole.error && looksSame(whole.row, whole.prev, true);
      const isSame = row && prev && !mayConcernThem && looksSame(row, prev, options.raw ?? false);
      return isSame && !options.unchanged ? undefined : change;
    };
  });
}
