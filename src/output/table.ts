import type { Change } from '../model/change.js';
import { refLabel } from '../model/database-ref.js';
import { type DecodedRow, decodeRow, type FieldValue } from '../model/fields.js';
import { escapeText } from '../support/escape.js';
import { sortNaturally } from '../support/natural-order.js';
import { counted } from '../support/wording.js';
import { collecting } from './collecting.js';
import { fieldChanges } from './field-changes.js';
import { perFieldOrder } from './field-order.js';
import type { Format, FormatOptions } from './format.js';
import { drawGrid, frameWidth, type Grid } from './grid.js';
import { widthOf } from './width.js';

/** Without a terminal to fit, a table with a column per field may be this wide. */
const DEFAULT_COLUMNS = 200;
/** A column of long values may wrap, as long as it keeps this width. */
const WRAPPED_WIDTH = 24;

function cell(value: FieldValue | undefined): string {
  return value === undefined ? '' : escapeText(typeof value === 'string' ? value : value.join());
}

/** A column for each field, if that fits. */
function wideGrid(keys: readonly string[], rows: readonly DecodedRow[], columns: number): Grid | undefined {
  const widths = new Map<string, number>();
  for (const row of rows) {
    for (let i = 0; i < row.length; i += 2) {
      const name = row[i] as string;
      const value = row[i + 1];
      const width = Math.min(WRAPPED_WIDTH, (typeof value === 'string' ? value : value.join()).length);
      if (width > (widths.get(name) ?? -1)) widths.set(name, Math.max(width, widthOf(cell(name))));
    }
    if (frameWidth(widths.size) > columns) return undefined;
  }
  const keyWidth = keys.reduce((widest, key) => Math.max(widest, widthOf(key)), 'key'.length);
  if (
    [...widths.values()].reduce((sum, width) => sum + width, keyWidth + frameWidth(widths.size + 1)) > columns
  )
    return undefined;

  const names = sortNaturally(widths.keys(), String);
  const columnOf = new Map(names.map((name, i) => [name, i + 1]));
  const blank = ['', ...names.map(() => '')];
  const cells = rows.map((row, r) => {
    const line = blank.slice();
    line[0] = keys[r];
    for (let i = 0; i < row.length; i += 2) line[columnOf.get(row[i] as string) ?? 0] = cell(row[i + 1]);
    return line;
  });
  return { head: ['key', ...names.map(cell)], rows: cells };
}

/** A line for each field. */
function tallGrid(keys: readonly string[], rows: readonly DecodedRow[]): Grid {
  const cells: string[][] = [];
  const orderOf = perFieldOrder((row, indexes) => sortNaturally(indexes, (i) => String(row[i])));
  for (const [r, row] of rows.entries()) {
    const order = orderOf(row);
    if (row.length === 0) cells.push([keys[r], '', '']);
    for (const i of order) cells.push([i === order[0] ? keys[r] : '', cell(row[i]), cell(row[i + 1])]);
  }
  return { head: ['key', 'field', 'value'], rows: cells };
}

function listingGrid(changes: readonly Change[], { raw, columns = DEFAULT_COLUMNS }: FormatOptions): Grid {
  const keys = changes.map(({ key }) => cell(key));
  const rows = changes.map(({ row = [] }) => decodeRow(row, raw));
  return wideGrid(keys, rows, columns) ?? tallGrid(keys, rows);
}

function changesGrid(changes: readonly Change[], { raw }: FormatOptions): Grid {
  const rows = changes.flatMap((change) => {
    const opening = [cell(change.key), change.row ? 'SET' : 'DEL'];
    const fields = fieldChanges(change, raw);
    if (fields.length === 0) return [[...opening, '', '', '']];
    return fields.map(({ name, before, after }, i) => [
      ...(i === 0 ? opening : ['', '']),
      cell(name),
      cell(before),
      cell(after),
    ]);
  });
  return { head: ['key', 'op', 'field', 'before', 'after'], rows };
}

export function tableFormat(options: FormatOptions): Format {
  const { style, labelled, showsChanges, columns } = options;
  return collecting(function* (tables) {
    for (const [i, changes] of tables.entries()) {
      const [{ ref, table }] = changes;
      const title = cell(labelled ? `${refLabel(ref)} ${table}` : table);
      yield `${i === 0 ? '' : '\n'}${style.strong(title)} ${style.quiet(`(${counted(changes.length, 'row')})`)}\n`;
      yield* drawGrid((showsChanges ? changesGrid : listingGrid)(changes, options), style, columns);
    }
  });
}
