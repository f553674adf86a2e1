import Table from 'cli-table3';
import type { Style } from './style.js';
import { padding, widthOf, wrap } from './width.js';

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
 * filled in here: its own layout takes time quadratic in their number.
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

  const draw = (cells: readonly string[], paint: (text: string) => string): string => {
    const tooWide = cells.some((cell, i) => widths[i] < natural[i] && widthOf(cell) > widths[i]);
    if (!tooWide) return drawLine(cells, paint);
    const wrapped = cells.map((cell, i) => wrap(cell, widths[i]));
    const height = wrapped.reduce((most, lines) => Math.max(most, lines.length), 0);
    return Array.from({ length: height }, (_, n) =>
      drawLine(
        wrapped.map((lines) => lines[n] ?? ''),
        paint,
      ),
    ).join('');
  };
  const drawLine = (cells: readonly string[], paint: (text: string) => string): string => {
    let line = bar;
    for (let i = 0; i < cells.length; i++) {
      const space = padding(cells[i], widths[i]);
      line += ` ${i === alignRight ? space + paint(cells[i]) : paint(cells[i]) + space} ${bar}`;
    }
    return `${line}\n`;
  };

  yield `${style.quiet(top)}\n${draw(head, style.strong)}${style.quiet(rule)}\n`;
  for (const row of rows) yield draw(row, String);
  yield `${style.quiet(bottom)}\n`;
}
