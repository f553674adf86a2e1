// Redis serves nobody else during an atomic step, so a step is bounded by the fields that it must go through.
import type { Edit } from '../../model/edit.js';
import type { PackedRow, Row } from '../../model/row.js';

const ATOMIC_ROWS = 10_000;
/** Room for 10,000 rows of a dozen fields, both given and stored, which is far more than a switch's configuration. */
const ATOMIC_WORK = 300_000;
/** Decoding this many characters takes Redis as long as handling one field. */
const CHARACTERS_PER_FIELD = 150;
/** So few rows are not worth a round trip to find out how wide the stored ones are. */
const SMALL_ROWS = 10;
/** A stream would pay that round trip again and again. */
const SMALL_STREAMED_ROWS = 100;
/** A row with more names and values than this is weighed by itself when a write is cut into steps. */
export const WIDE_ROW = 2 * 500;

function workOfRow(row: PackedRow): number {
  if (typeof row !== 'string')
    return row.reduce((work, text) => work + 0.5 + text.length / CHARACTERS_PER_FIELD, 0);
  let texts = 1;
  for (let at = row.indexOf('\0'); at >= 0; at = row.indexOf('\0', at + 1)) texts++;
  return texts / 2 + row.length / CHARACTERS_PER_FIELD;
}

export function workOf({ fields }: Edit, stored: Row = []): number {
  return workOfRow(fields) + workOfRow(stored);
}

export function fitsOneStep(rows: number, work: number): boolean {
  return rows <= ATOMIC_ROWS && work <= ATOMIC_WORK;
}

export function isSmallWrite(edits: readonly Edit[], isStreamed = false): boolean {
  if (edits.length > (isStreamed ? SMALL_STREAMED_ROWS : SMALL_ROWS)) return false;
  // Each row is likely to meet a stored one of its own size.
  return edits.length === 1 || edits.reduce((work, edit) => work + 2 * workOf(edit), 0) <= ATOMIC_WORK;
}
