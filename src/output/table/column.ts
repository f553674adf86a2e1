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
  readonly cells: (string | undefined)[];
  readonly alignsRight: boolean;
  #width: number | undefined;
  #floor: number | undefined;

  constructor(title: string, cells: (string | undefined)[] = [], alignsRight = false) {
    this.title = title;
    this.cells = cells;
    this.alignsRight = alignsRight;
  }

  /** The width at which nothing wraps. */
  get width(): number {
    return (this.#width ??= this.#widest(widthOf, 1));
  }

  /** The least width that is still easy to read, and keeps OIDs and addresses whole. */
  get floor(): number {
    return (this.#floor ??= Math.min(this.width, this.#widest(unbreakableWidth, MIN_WIDTH)));
  }

  #widest(measure: (text: string) => number, least: number): number {
    let widest = Math.max(least, measure(this.title));
    for (const cell of this.cells)
      if (cell && cell.length * 2 > widest) widest = Math.max(widest, measure(cell));
    return widest;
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
