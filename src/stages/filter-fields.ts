import { type Change, identityOf, type Stage } from '../model/change.js';
import { type FieldChoice, FieldFilter } from '../model/field-filter.js';
import { fromMap, looksSame, type Row, toMap } from '../model/row.js';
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
  const stage = perChange(() => {
    // What a reader was last shown of rows whose later changes may not all reach it.
    const lastShown = new Map<string, Row>();
    return (whole) => {
      const { error } = whole;
      const row = whole.row && filter.chosen(whole.row);
      const shown = lastShown.size > 0 && !error ? lastShown.get(identityOf(whole)) : undefined;
      // A row that was deleted unseen comes back as a new one.
      const crossing = whole.crossing ?? (shown && !whole.prev ? 'entered' : undefined);
      let prev = whole.prev && filter.chosen(whole.prev);
      // A field that went unseen must be in `prev`, or a mirror would keep it.
      if (shown?.length) prev = fromMap(toMap([...shown, ...(prev ?? [])]));
      const change: Change = row ? { ...whole, row, prev, partial: true, crossing } : { ...whole, prev };
      const isEmpty = options.fields && !row?.length && !prev?.length;
      if (isEmpty && (row || !shown)) return undefined;
      if (row && !error && (crossing === 'left' || row.length === 0)) lastShown.set(identityOf(whole), row);
      else if (shown) lastShown.delete(identityOf(whole));
      // A failed request that would have changed nothing may have been for any of the fields.
      const mayConcernThem = error && looksSame(whole.row, whole.prev, true);
      const isNews =
        crossing || mayConcernThem || (row && !whole.prev) || !looksSame(row, prev, options.raw ?? false);
      return isNews || !row || options.unchanged ? change : undefined;
    };
  });
  return Object.assign(stage, { needsFields: options.fields ?? ['*'] });
}
