// Short listings that are not tuples: tables and channels.
import type { Masker } from '../model/secrets.js';
import { objectJson } from '../model/tuple/json-text.js';
import { escapeText } from '../support/escape.js';
import { isForPeople } from './format.js';
import { type PrinterOptions, writePieces } from './printer.js';
import { Column, fit } from './table/column.js';
import { gridDrawer, rowNumbers } from './table/grid.js';
import type { Writer } from './writer.js';

/** Some names and some counts, by their titles. One that does not apply is undefined. */
export interface CountedRecord {
  readonly names: Readonly<Record<string, string | undefined>>;
  /** tsv has only the first. */
  readonly counts: Readonly<Record<string, number | undefined>>;
  /** What the first count is made of. Only people are shown this. */
  readonly parts?: Readonly<Record<string, number>>;
}

export type Look = Pick<PrinterOptions, 'format' | 'style' | 'columns' | 'masker'>;

function masked({ names, ...rest }: CountedRecord, masker: Masker): CountedRecord {
  const entries = Object.entries(names).map(([title, name]) => [title, name && masker.name(name)] as const);
  return { ...rest, names: Object.fromEntries(entries) };
}

/** A record, and then its parts, indented under its last name. */
function withParts(record: CountedRecord): CountedRecord[] {
  const [lastName, firstCount] = [Object.keys(record.names).slice(-1)[0], Object.keys(record.counts)[0]];
  const parts = Object.entries(record.parts ?? {}).map(([name, count]) => ({
    names: { [lastName]: `  ${name}` },
    counts: { [firstCount]: count },
  }));
  return [record, ...parts];
}

/** The columns that some record has a value for. */
function columnsOf(records: readonly CountedRecord[], kind: 'names' | 'counts'): Column[] {
  return Object.keys(records[0][kind])
    .filter((title) => records.some((record) => record[kind][title] !== undefined))
    .map((title) => {
      const cells = records.map((record) => escapeText(String(record[kind][title] ?? '')));
      return new Column(title, cells, kind === 'counts');
    });
}

function lines(records: readonly CountedRecord[], { format, style, columns: room }: Look): Iterable<string> {
  if (!isForPeople(format)) {
    if (format === 'jsonl')
      return records.map(({ names, counts }) => `${objectJson({ ...names, ...counts })}\n`);
    const columns = [...columnsOf(records, 'names'), columnsOf(records, 'counts')[0]];
    return records.map((_, row) => `${columns.map(({ cells }) => cells[row]).join('\t')}\n`);
  }
  const rows = records.flatMap(withParts);
  const columns = [...columnsOf(rows, 'names'), ...columnsOf(rows, 'counts')];
  const draw = gridDrawer(rows.length * columns.length, style);
  return draw({ columns, widths: fit(columns, room ?? Infinity), sections: [rowNumbers(rows.length)] });
}

export async function writeCounts(
  writer: Writer,
  look: Look,
  records: readonly CountedRecord[],
): Promise<void> {
  const { masker } = look;
  if (records.length > 0)
    await writePieces(writer, lines(masker ? records.map((record) => masked(record, masker)) : records, look));
}
