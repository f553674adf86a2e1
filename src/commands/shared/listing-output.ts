// Short listings that are not tuples: tables and channels.
import { escapeText } from '../../output/escape.js';
import type { FormatName } from '../../output/format.js';
import { drawGrid } from '../../output/grid.js';
import { textJson } from '../../output/json.js';
import { writePieces } from '../../output/report.js';
import type { Invocation } from './context.js';
import type { GlobalOptions } from './options.js';
import { columnsOf, styleOf } from './reporting.js';

/** Some names and a count. A name that does not apply is undefined. */
export interface CountedRecord {
  readonly names: Readonly<Record<string, string | undefined>>;
  readonly count: number;
}

export function writeCounts(
  call: Invocation<GlobalOptions>,
  format: FormatName,
  records: readonly CountedRecord[],
  countName: string,
): Promise<void> {
  if (records.length === 0) return Promise.resolve();
  if (format === 'jsonl') {
    const member = ([name, text]: [string, string | undefined]): string =>
      text === undefined ? '' : `"${name}":${textJson(text)},`;
    return writePieces(
      call.stdout,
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
      call.stdout,
      rows.map((row) => `${row.join('\t')}\n`),
    );
  const grid = { head: [...titles, countName], rows, alignRight: titles.length };
  return writePieces(call.stdout, drawGrid(grid, styleOf(call), columnsOf(call)));
}
