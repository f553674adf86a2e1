import type { DecodedRow } from '../model/fields.js';

/**
 * Gives `arrange`'s result for a row, where `indexes` are the positions of its names. Rows of a table
 * share their names, so it is worked out again only when they change.
 */
export function perFieldOrder<T>(arrange: (row: DecodedRow, indexes: number[]) => T): (row: DecodedRow) => T {
  let last: DecodedRow = [];
  let arranged = arrange(last, []);
  return (row) => {
    let same = row.length === last.length;
    for (let i = 0; same && i < row.length; i += 2) same = row[i] === last[i];
    if (!same) {
      last = row;
      arranged = arrange(
        row,
        Array.from({ length: row.length / 2 }, (_, i) => i * 2),
      );
    }
    return arranged;
  };
}
