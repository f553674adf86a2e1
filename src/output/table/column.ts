// A column of a table, and how columns share a width.
import { widthOf } from '../width.js';
import { unbreakableWidth } from '../wrap.js';

/** No column is squeezed below this, unless the terminal leaves no choice. */
const MIN_WIDTH = 12;
/** The widest character. */
const LEAST_WIDTH = 2;

/** All its text is escaped. A row that lacks the field has no cell. */
export class Column {
  readonly title: string;
  readonly cells: (string | undefined)[] = [];
  readonly alignsRight: boolean;
  /** The width at which nothing wraps. */
  width: number;
  /** Whether each cell is as wide as it is long, so that none need be measured again. */
  isNarrow = true;
  #floor: number | undefined;

  constructor(title: string, cells: readonly (string | undefined)[] = [], alignsRight = false) {
    this.title = title;
    this.width = Math.max(1, widthOf(title));
    this.alignsRight = alignsRight;
    for (const [row, text] of cells.entries()) if (text !== undefined) this.put(row, text);
  }

  put(row: number, text: string): void {
    const width = widthOf(text);
    if (width > this.width) this.width = width;
    if (width !== text.length) this.isNarrow = false;
    this.cells[row] = text;
  }

  /** The least width that is still easy to read, and keeps OIDs and addresses whole. */
  get floor(): number {
    return (this.#floor ??= Math.min(
      this.width,
      [this.title, ...this.cells].reduce(
        (floor, text = '') => (text.length > floor ? Math.max(floor, unbreakableWidth(text)) : floor),
        MIN_WIDTH,
      ),
    ));
  }
}

/** The width of a grid, with its borders and padding. */
export function gridWidth(widths: readonly number[]): number {
  return widths.reduce((sum, width) => sum + width + 3, 1);
}

export function fitsUnwrapped(columns: readonly Column[], room: number): boolean {
  return gridWidth(columns.map(({ width }) => width)) <= room;
}

export function fitsWrapped(columns: readonly Column[], room: number): boolean {
  return fitsUnwrapped(columns, room) || gridWidth(columns.map(({ floor }) => floor)) <= room;
}

/** Narrows the widest columns until the grid fits. */
export function fit(columns: readonly Column[], room: number): number[] {
  if (fitsUnwrapped(columns, room)) return columns.map(({ width }) => width);
  const keepsFloors = fitsWrapped(columns, room);
  const cappedAt = (cap: number): number[] =>
    columns.map(({ width, floor }) => Math.max(keepsFloors ? floor : 0, Math.min(width, cap)));
  let cap = room;
  while (cap > LEAST_WIDTH && gridWidth(cappedAt(cap)) > room) cap--;
  return cappedAt(cap);
}
