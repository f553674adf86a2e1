// A line for each row and a column for each field, in as many bands as the width needs.
import type { Row } from '../../model/row.js';
import { inChunks } from '../../support/collections.js';
import { sortNaturally } from '../../support/natural-order.js';
import { orderedBy } from '../field-order.js';
import type { FormatOptions } from '../format.js';
import { Column, fitsUnwrapped, fitsWrapped, gridWidth } from './column.js';
import { rowNumbers } from './grid.js';
import { cell, type Group } from './group.js';

/** Rows with more fields than this, such as counters, read better with a line for each. */
const MAX_BANDED_FIELDS = 32;
/** The bands of a longer table take turns, so that the parts of a row are not thousands of lines apart. */
const MAX_UNPAGED_ROWS = 150;
const PAGE_ROWS = 50;
/** A longer value stays in its grid, which can write it a line at a time. */
const MAX_CONSTANT = 10_000;
/** The lines of a grid's frame and head. */
const FRAME_LINES = 4;
/** The key of a route, a neighbour or the like: a JSON object of plain strings. */
const JSON_KEY = /^\{"\w+":"[^"\\]*"(?:,"\w+":"[^"\\]*"){0,9}\}$/;

export interface Band {
  readonly columns: readonly Column[];
  readonly rows: readonly number[];
}

export interface WideLayout {
  /** Columns with one value throughout, to be stated once. */
  readonly constants: readonly Column[];
  readonly bands: readonly Band[];
}

/** Undefined if there are more than `limit`. */
function fieldColumns(
  group: Group,
  rows: readonly Row[],
  { fields }: FormatOptions,
  limit: number,
): Column[] | undefined {
  const columns = new Map<string, Column>();
  for (const [r, row] of rows.entries()) {
    const { names } = group.changes[r];
    for (let i = 0; i < row.length; i += 2) {
      const name = row[i];
      let column = columns.get(name);
      if (!column) {
        if (columns.size >= limit) return undefined;
        columns.set(name, (column = new Column(group.fieldTitle(name, names))));
      }
      column.put(r, cell(row[i + 1], names));
    }
  }
  const nameOf = ([name]: [string, Column]): string => name;
  return orderedBy(fields)(sortNaturally(columns, nameOf), nameOf).map(([, column]) => column);
}

/** A column for each member, if all the keys are JSON objects with the same members. */
function memberColumns(group: Group): Column[] | undefined {
  const first = group.id(group.changes[0]);
  if (!JSON_KEY.test(first)) return undefined;
  const members = Array.from(first.matchAll(/"(\w+)":/g), ([, name]) => name);
  const shape = new RegExp(`^\\{${members.map((name) => `"${name}":"([^"\\\\]*)"`).join()}\\}$`);
  const columns = members.map((name) => new Column(name));
  for (const [row, change] of group.changes.entries()) {
    const values = shape.exec(group.id(change));
    if (!values) return undefined;
    for (let i = 0; i < columns.length; i++) columns[i].put(row, cell(values[i + 1], change.names));
  }
  return columns;
}

function isConstant({ cells }: Column, rows: readonly number[]): boolean {
  const [first] = cells;
  return first !== undefined && first.length <= MAX_CONSTANT && rows.every((row) => cells[row] === first);
}

/** Fills bands from left to right. A column that must wrap in any case is given half the width. */
function pack(keys: readonly Column[], columns: readonly Column[], room: number): Column[][] {
  const need = (column: Column): number =>
    fitsUnwrapped([...keys, column], room) ? column.width : Math.floor(room / 2);
  const bands: Column[][] = [[]];
  for (const column of columns) {
    const band = bands[bands.length - 1];
    const widths = [...keys.map(({ width }) => width), ...[...band, column].map(need)];
    if (band.length === 0 || gridWidth(widths) <= room) band.push(column);
    else bands.push([column]);
  }
  return bands;
}

/** Undefined where a line for each field would read better. */
export function wideLayout(
  group: Group,
  rows: readonly Row[],
  options: FormatOptions,
  room: number,
): WideLayout | undefined {
  const fields = fieldColumns(group, rows, options, Math.max(MAX_BANDED_FIELDS, room / 4));
  if (!fields) return undefined;
  const members = memberColumns(group) ?? group.keyColumns();
  const all = [...members, ...fields, ...group.remarkColumns()];
  const everyRow = rowNumbers(rows.length);
  if (all.length > 0 && fitsUnwrapped(all, room))
    return { constants: [], bands: [{ columns: all, rows: everyRow }] };
  if (rows.length === 1 || fields.length > MAX_BANDED_FIELDS) return undefined;

  // Fields that were asked for stay columns.
  const constants = (options.fields ? members : all).filter((column) => isConstant(column, everyRow));
  const varying = members.filter((column) => !constants.includes(column));
  // Every band repeats what tells the rows apart, and a neighbour's address mostly does that alone.
  const keys = varying.length > 1 && new Set(varying[0].cells).size === rows.length ? [varying[0]] : varying;
  const others = all.filter((column) => !constants.includes(column) && !keys.includes(column));
  const packed = pack(keys, others, room);
  const has = (row: number, columns: readonly Column[]): boolean =>
    columns.some(({ cells }) => cells[row] !== undefined);
  const pageSize = packed.length > 1 && rows.length > MAX_UNPAGED_ROWS ? PAGE_ROWS : rows.length;
  const bands = [...inChunks(everyRow, pageSize)]
    .flatMap((page) =>
      packed.map((band, i) => ({
        columns: [...keys, ...band],
        // A row is left out of a band that has nothing of it, as long as it is shown somewhere.
        rows: page.filter((row) => has(row, band) || (i === 0 && !has(row, others))),
      })),
    )
    .filter((band) => band.rows.length > 0);
  const lines = bands.reduce((sum, band) => sum + band.rows.length + FRAME_LINES, 0);
  const tallLines = rows.reduce((sum, row) => sum + row.length / 2 + 1, FRAME_LINES * 2);
  const readsWell = bands.every(({ columns }) => columns.length > 0 && fitsWrapped(columns, room));
  return readsWell && lines <= tallLines ? { constants, bands } : undefined;
}
