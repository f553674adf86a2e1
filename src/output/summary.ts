// A line for each row that changed.
import { objectJson, textJson } from '../model/tuple/json-text.js';
import { escapeText } from '../support/escape.js';
import { counted, grouped } from '../support/wording.js';
import type { RowSummary } from '../swss/tables/summary.js';
import { clock, dateOf } from './clock.js';
import type { Look } from './counts.js';
import { isForPeople } from './format.js';
import { nameColumns, type Names, withNames } from './oid-names.js';
import { writePieces } from './printer.js';
import { Column, fit } from './table/column.js';
import { gridDrawer, rowNumbers } from './table/grid.js';
import { refPath } from './tsv.js';
import type { Writer } from './writer.js';

function jsonLine({ names, errors, ...members }: RowSummary): string {
  const opening = objectJson({ ...members, names: names && Object.entries(names).flat() }).slice(0, -1);
  return `${opening}${errors ? `,"errors":[${errors.map(textJson).join()}]` : ''}}\n`;
}

function namesOf({ names }: RowSummary): Names {
  return names && new Map(Object.entries(names));
}

function tsvLine(row: RowSummary): string {
  const { table, key, sets, dels, failed, first, last } = row;
  return `${[refPath(row), escapeText(table), escapeText(key), sets, dels, failed, first, last].join('\t')}${nameColumns(namesOf(row), key, '')}\n`;
}

/** As `pretty` shows it, to the second. */
function timeParts(text: string): [date: string, clock: string] {
  const time = Date.parse(text);
  return text.endsWith('Z') ? [dateOf(time), clock(time).slice(0, 8)] : [text.slice(0, 10), text.slice(11, 19)];
}

/** What is the same in every row is said once, above the grid. */
function* gridLines(rows: readonly RowSummary[], { style, columns: room }: Look): Generator<string> {
  const isOneDay =
    new Set(rows.flatMap(({ first, last }) => [timeParts(first)[0], timeParts(last)[0]])).size === 1;
  const when = (text: string): string => timeParts(text).slice(Number(isOneDay)).join(' ');
  const column = (title: string, cellOf: (row: RowSummary) => string, alignsRight = false): Column =>
    new Column(title, rows.map(cellOf), alignsRight);
  const places = [column('db', refPath), column('table', ({ table }) => escapeText(table))];
  const constant = places.filter(({ cells }) => cells.every((text) => text === cells[0]));
  const columns = [
    ...places.filter((place) => !constant.includes(place)),
    column('key', (row) => withNames(escapeText(row.key), namesOf(row))),
    ...(['sets', 'dels', 'failed'] as const)
      .filter((count) => rows.some((row) => row[count] > 0))
      .map((count) => column(count, (row) => grouped(row[count]), true)),
    ...(rows.some(({ errors }) => errors)
      ? [column('status', ({ errors = [] }) => escapeText(errors.join().replaceAll('SAI_STATUS_', '')))]
      : []),
    column('first', ({ first }) => when(first)),
    column('last', ({ last }) => when(last)),
  ];
  const title = [...constant.map(({ cells }) => cells[0]), isOneDay && timeParts(rows[0].first)[0]]
    .filter(Boolean)
    .join(' ');
  yield `${`${style.strong(title)} ${style.quiet(`(${counted(rows.length, 'row')})`)}`.trimStart()}\n`;
  yield* gridDrawer(
    rows.length * columns.length,
    style,
  )({ columns, widths: fit(columns, room ?? Infinity), sections: [rowNumbers(rows.length)] });
}

export async function writeSummary(writer: Writer, look: Look, summary: readonly RowSummary[]): Promise<void> {
  const { format, masker } = look;
  const rows = masker
    ? summary.map((row) => ({ ...row, table: masker.name(row.table), key: masker.key(row) }))
    : summary;
  if (rows.length > 0)
    await writePieces(
      writer,
      isForPeople(format) ? gridLines(rows, look) : rows.map(format === 'tsv' ? tsvLine : jsonLine),
    );
}
