import { type Change, changeOf, redisKeyOf } from '../model/change.js';
import type { DatabaseRef } from '../model/database-ref.js';
import { type FieldChoice, FieldFilter } from '../model/field-filter.js';
import { EMPTY_ROW, looksSame, type Row } from '../model/row.js';
import type { Selection } from '../model/selector.js';

export interface DiffOptions extends FieldChoice, Pick<Selection, 'match' | 'exclude'> {
  /** Globs for the tables to compare. */
  readonly tables?: readonly string[];
  /** Count the placeholder `NULL` as a field. */
  readonly raw?: boolean;
}

/** @internal The changes that turn the rows of `left` into those of `right`. Empties `left`. */
export async function differences(
  ref: DatabaseRef,
  left: Map<string, Row>,
  right: AsyncIterable<readonly Change[]> | Iterable<readonly Change[]>,
  options: DiffOptions,
): Promise<Change[]> {
  const filter = new FieldFilter(options);
  const changes: Change[] = [];
  const add = (redisKey: string, row: Row | undefined, prev: Row | undefined): void => {
    if (!options.fields || filter.chosen(row ?? prev ?? []).length > 0)
      changes.push(changeOf(ref, redisKey, row, prev));
  };
  for await (const batch of right) {
    for (const change of batch) {
      const [redisKey, row] = [redisKeyOf(change), change.row ?? []];
      const prev = left.get(redisKey);
      left.delete(redisKey);
      if (!prev) add(redisKey, row, undefined);
      else if (!looksSame(filter.chosen(prev), filter.chosen(row), options.raw ?? false)) {
        // A SET replaces the whole row, so the fields that were left out keep A's values.
        const whole = filter.isActive ? [...filter.others(prev), ...filter.chosen(row)] : row;
        changes.push(changeOf(ref, redisKey, whole.length > 0 ? whole : EMPTY_ROW, prev));
      }
    }
  }
  for (const [redisKey, prev] of left) add(redisKey, undefined, prev);
  return changes;
}
