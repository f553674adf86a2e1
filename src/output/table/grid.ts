// Draws columns in a frame, wrapped and never cut.
import Table from 'cli-table3';
import type { Paint, Style } from '../style.js';
import { isAscii, widthOf } from '../width.js';
import { wrap } from '../wrap.js';
import type { Column } from './column.js';

/** cli-table3 takes about 0.1 ms over a cell, and holds the whole table, so it gets no more than this. */
const ORDINARY_CELLS = 400;
const ORDINARY_TEXT = 10_000;
const FRAME = /[\u2500-\u257f]+/g;

export interface Grid {
  readonly columns: readonly Column[];
  readonly widths: readonly number[];
  /** Which of the columns' rows to draw. A rule goes between sections. */
  readonly sections: readonly (readonly number[])[];
}

/** The cells of each line that a row takes. */
function* linesOf(cells: readonly string[], widths: readonly number[]): Generator<string[]> {
  const wrapped = cells.map((cell, i) => wrap(cell, widths[i]));
  for (let parts; (parts = wrapped.map((lines) => lines.next())).some(({ done }) => !done); )
    yield parts.map(({ done, value }) => (done ? '' : value));
}

function cellsOf({ columns }: Grid, row: number): string[] {
  return columns.map(({ cells }) => cells[row] ?? '');
}

function titlesOf({ columns }: Grid): string[] {
  return columns.map(({ title }) => title);
}

/** For ASCII only: cli-table3 measures some emoji otherwise than `wrap` does, and would cut them. */
export function drawOrdinaryGrid(grid: Grid, style: Style): string {
  const { columns, widths, sections } = grid;
  const head = [...linesOf(titlesOf(grid), widths)].map((cells) => cells.map((title) => style.strong(title)));
  const bodies = sections.map((rows) => rows.flatMap((row) => [...linesOf(cellsOf(grid, row), widths)]));
  const table = new Table({
    head: columns.map((_, i) => head.map((cells) => cells[i]).join('\n')),
    colWidths: widths.map((width) => width + 2),
    colAligns: columns.map(({ alignsRight }) => (alignsRight ? 'right' : 'left')),
    style: { head: [], border: [], compact: true },
  });
  // A line at a time: the time that it takes over a cell of many lines grows with the cube of its length.
  table.push(...bodies.flat());
  const lines = table
    .toString()
    .replace(FRAME, (frame) => style.quiet(frame))
    .split('\n');
  const [opening, [rule]] = [lines.splice(0, 1 + head.length), lines.splice(0, 1)];
  const ruled = bodies.flatMap(({ length }) => [rule, ...lines.splice(0, length)]);
  return `${[...opening, ...ruled, ...lines].join('\n')}\n`;
}

/** The same text as `drawOrdinaryGrid`, a line at a time. */
export function* drawLargeGrid(grid: Grid, style: Style): Generator<string> {
  const { columns, widths, sections } = grid;
  const rule = ([left, middle, right]: string): string =>
    `${style.quiet(left + widths.map((width) => '─'.repeat(width + 2)).join(middle) + right)}\n`;
  const bar = style.quiet('│');
  const opening = `${bar} `;
  // What follows a cell, by the number of columns left over: there are millions of cells and few of these.
  const endings = { inner: [] as string[], last: [] as string[] };

  const narrow = columns.map(({ isNarrow }) => isNarrow);

  /** Gives nothing if a cell is too wide. The parts of a wrapped cell are always measured. */
  const drawLine = (cells: readonly string[], isWhole: boolean, paint?: Paint): string | undefined => {
    let line = opening;
    for (let i = 0; i < cells.length; i++) {
      let spare = widths[i] - (isWhole && narrow[i] ? cells[i].length : widthOf(cells[i]));
      if (spare < 0) return undefined;
      if (columns[i].alignsRight) {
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
  function* drawWrapped(cells: readonly string[], paint?: Paint): Generator<string> {
    for (const line of linesOf(cells, widths)) yield drawLine(line, false, paint) ?? '';
  }

  yield rule('┌┬┐');
  yield* drawWrapped(titlesOf(grid), style.strong);
  const between = rule('├┼┤');
  for (const rows of sections) {
    yield between;
    for (const row of rows) {
      const cells = cellsOf(grid, row);
      const line = drawLine(cells, true);
      if (line === undefined) yield* drawWrapped(cells);
      else yield line;
    }
  }
  yield rule('└┴┘');
}

export type DrawGrid = (grid: Grid) => Iterable<string>;

function isShortAscii({ columns }: Grid): boolean {
  const texts = columns.flatMap(({ title, cells }) => [title, ...Array.from(cells, (cell) => cell ?? '')]);
  return texts.reduce((length, text) => length + text.length, 0) <= ORDINARY_TEXT && texts.every(isAscii);
}

/** Draws the grids of an output that has `cells` in all. */
export function gridDrawer(cells: number, style: Style): DrawGrid {
  return (grid) =>
    cells <= ORDINARY_CELLS && isShortAscii(grid)
      ? [drawOrdinaryGrid(grid, style)]
      : drawLargeGrid(grid, style);
}

/** `start`, `start + 1`, ... */
export function rowNumbers(count: number, start = 0): number[] {
  const rows: number[] = [];
  for (let i = 0; i < count; i++) rows.push(start + i);
  return rows;
}
