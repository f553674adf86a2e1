import Table from 'cli-table3';
import type { Paint, Style } from './style.js';
import { widthOf, wrap } from './width.js';

const MIN_WIDTH = 4;

export interface Grid {
  /** Escaped text, like the cells. */
  readonly head: readonly string[];
  readonly rows: readonly (readonly string[])[];
  /** The index of a column of numbers. */
  readonly alignRight?: number;
}

/** The columns that borders and padding take. */
export function frameWidth(columnCount: number): number {
  return columnCount * 3 + 1;
}

/** Narrows the widest columns until the grid fits. */
function fit(widths: readonly number[], columns: number): number[] {
  let room = columns - frameWidth(widths.length);
  const fitted = [...widths];
  for (const [done, i] of [...widths.keys()].sort((a, b) => widths[a] - widths[b]).entries()) {
    fitted[i] = Math.min(widths[i], Math.max(MIN_WIDTH, Math.floor(room / (widths.length - done))));
    room -= fitted[i];
  }
  return fitted;
}

/**
 * A table that fits `columns`, wrapped and never cut. cli-table3 draws the frame, and the rows are
 * filled in here: its own layout takes half a second for 3,000 of them.
 */
export function* drawGrid(
  { head, rows, alignRight }: Grid,
  style: Style,
  columns = Infinity,
): Generator<string> {
  const natural = head.map((title) => Math.max(1, widthOf(title)));
  for (const row of rows)
    for (let i = 0; i < row.length; i++) natural[i] = Math.max(natural[i], widthOf(row[i]));
  const widths = fit(natural, columns);
  const frame = new Table({ colWidths: widths.map((width) => width + 2), style: { head: [], border: [] } });
  frame.push(
    head.map(() => ''),
    head.map(() => ''),
  );
  const [top, blank, rule, , bottom] = frame.toString().split('\n');
  const bar = style.quiet(blank[0]);

  // What follows a cell, by the number of columns left over: there are millions of cells and few of these.
  const endings = { inner: [] as string[], last: [] as string[] };
  const opening = `${bar} `;

  /** Gives nothing if a cell is too wide. */
  const drawLine = (cells: readonly string[], paint?: Paint): string | undefined => {
    let line = opening;
    for (let i = 0; i < cells.length; i++) {
      let spare = widths[i] - widthOf(cells[i]);
      if (spare < 0) return undefined;
      if (i === alignRight) {
        line += ' '.repeat(spare);
        spare = 0;
      }
      line += paint ? paint(cells[i]) : cells[i];
      line +=
        i < cells.length - 1
          ? (endings.inner[spare] ??= [' '.repeat(spare + 1), bar, ' '].join(''))
          : (endings.last[spare] ??= [' '.repeat(spare + 1), bar, '\n'].join(''));
    }
    return line;
  };
  const drawWrapped = (cells: readonly string[], paint?: Paint): string => {
    const wrapped = cells.map((cell, i) => wrap(cell, widths[i]));
    let text = '';
    for (let n = 0; wrapped.some((lines) => n < lines.length); n++) {
      text +=
        drawLine(
          wrapped.map((lines) => lines[n] ?? ''),
          paint,
        ) ?? '';
    }
    return text;
  };
  const draw = (cells: readonly string[], paint?: Paint): string =>
    drawLine(cells, paint) ?? drawWrapped(cells, paint);

  yield `${style.quiet(top)}\n${draw(head, style.strong)}${style.quiet(rule)}\n`;
  for (const row of rows) yield draw(row);
  yield `${style.quiet(bottom)}\n`;
}
