import { shortAttribute } from '../model/asic.js';
import { type DecodedRow, withoutListMark } from '../model/fields.js';
import { Glob } from '../support/glob.js';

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

/** Gives a sort by the first of `patterns` that each name matches. Names that tie keep their order. */
export function orderedBy(
  patterns: readonly string[] = [],
): <T>(items: T[], nameOf: (item: T) => string) => T[] {
  const globs = patterns.map((pattern) => new Glob(pattern));
  const rank = (name: string): number => {
    const spellings = [withoutListMark(name), `${withoutListMark(name)}@`, shortAttribute(name) ?? name];
    return globs.findIndex((glob) => spellings.some((spelling) => glob.matches(spelling)));
  };
  return (items, nameOf) =>
    globs.length < 2 ? items : items.toSorted((a, b) => rank(nameOf(a)) - rank(nameOf(b)));
}
