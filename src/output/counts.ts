// Short listings that are not tuples: tables and channels.
import { textJson } from '../model/tuple/json-text.js';
import { escapeText } from '../support/escape.js';
import { drawGrid } from './grid.js';
import { type PrinterOptions, writePieces } from './printer.js';
import type { Writer } from './writer.js';

/** Some names and a count. A name that does not apply is undefined. */
export interface CountedRecord {
  readonly names: Readonly<Record<string, string | undefined>>;
  readonly count: number;
}

export function writeCounts(
  writer: Writer,
  { format, style, columns }: Pick<PrinterOptions, 'format' | 'style' | 'columns'>,
  records: readonly CountedRecord[],
  countName: string,
): Promise<void> {
  if (records.length === 0) return Promise.resolve();
  if (format === 'jsonl') {
    const member = ([name, text]: [string, string | undefined]): string =>
      text === undefined ? '' : `"${name}":${textJson(text)},`;
    return writePieces(
      writer,
      records.map(
        ({ names, count }) => `{${Object.entries(names).map(member).join('')}"${countName}":${count}}\n`,
      ),
    );
  }
  const titles = Object.keys(records[0].names).filter((title) =>
    records.some(({ names }) => names[title] !== undefined),
  );
  const rows = records.map(({ names, count }) => [
    ...titles.map((title) => escapeText(names[title] ?? '')),
    String(count),
  ]);
  if (format === 'tsv')
    return writePieces(
      writer,
      rows.map((row) => `${row.join('\t')}\n`),
    );
  const grid = { head: [...titles, countName], rows, alignRight: titles.length };
  return writePieces(writer, drawGrid(grid, style, columns));
}
