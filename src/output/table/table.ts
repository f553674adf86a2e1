import { collecting } from '../collecting.js';
import { quoteWord } from '../field-words.js';
import type { Format, FormatOptions } from '../format.js';
import type { Style } from '../style.js';
import { BREAK, flow, wrap } from '../wrap.js';
import { Column, fit, fitsUnwrapped, fitsWrapped } from './column.js';
import { type DrawGrid, gridDrawer } from './grid.js';
import { Group, shownRow } from './group.js';
import { tallChanges, type TallLayout, tallRows } from './tall.js';
import { type WideLayout, wideLayout } from './wide.js';

/** Without a terminal, bands are laid out for this width. */
const DEFAULT_COLUMNS = 200;
/** Without a terminal, values wrap only past this width, where the padding of other rows would dwarf them. */
const MAX_COLUMNS = 500;
/** A key that takes no more of the width than this keeps its column beside values that wrap in any case. */
const KEY_SHARE = 0.2;

interface Page {
  readonly draw: DrawGrid;
  readonly style: Style;
  /** The width that nothing may exceed. */
  readonly room: number;
}

function* drawWide({ constants, bands }: WideLayout, { draw, style, room }: Page): Generator<string> {
  if (constants.length > 0) {
    const stated = constants.map(({ title, cells: [value = ''] }) => {
      // A space beside an OID is that of its name.
      return style.quiet(`${title}=`) + (value.startsWith('oid:') ? value : quoteWord(value));
    });
    yield `${flow([style.quiet('in every row:'), ...stated].join(`${BREAK}  `), room)}\n`;
  }
  for (const { columns, rows } of bands) yield* draw({ columns, widths: fit(columns, room), sections: [rows] });
}

/** The keys go in a first column, or above each row's own grid where that column would squeeze the others. */
function* drawTall(
  group: Group,
  { columns, sections }: TallLayout,
  { draw, style, room }: Page,
): Generator<string> {
  const [keys] = group.keyColumns();
  const squeezes = (key: Column): boolean =>
    !fitsUnwrapped([key, ...columns], room) &&
    (key.width > room * KEY_SHARE || fitsUnwrapped(columns, room) || !fitsWrapped([key, ...columns], room));
  if (keys && squeezes(keys)) {
    const widths = fit(columns, room);
    for (const [row, section] of sections.entries()) {
      for (const line of wrap(keys.cells[row] ?? '', room)) yield `${style.strong(line)}\n`;
      yield* draw({ columns, widths, sections: [section] });
    }
    return;
  }
  const keyColumn = new Column('key');
  for (const [row, [first]] of sections.entries()) keyColumn.put(first, keys?.cells[row] ?? '');
  const all = keys ? [keyColumn, ...columns] : columns;
  yield* draw({ columns: all, widths: fit(all, room), sections });
}

function drawGroup(group: Group, options: FormatOptions, page: Page): Iterable<string> {
  const { raw, showsChanges, columns } = options;
  if (showsChanges) return drawTall(group, tallChanges(group, options), page);
  const rows = group.changes.map(({ row = [] }) => (raw ? row : shownRow(row)));
  const wide = wideLayout(group, rows, options, columns ?? DEFAULT_COLUMNS);
  return wide ? drawWide(wide, page) : drawTall(group, tallRows(group, rows, options), page);
}

export function tableFormat(given: FormatOptions): Format {
  const { style } = given;
  return collecting(given, function* (tables, options) {
    let cells = 0;
    for (const table of tables)
      for (const { row, prev } of table) cells += 1 + ((row ?? prev)?.length ?? 0) / 2;
    const page = { draw: gridDrawer(cells, style), style, room: options.columns ?? MAX_COLUMNS };
    for (const [i, group] of tables.flatMap((table) => Group.split(table, options)).entries()) {
      const title = `${style.strong(group.title)}${BREAK} ${style.quiet(`(${group.size})`)}`;
      yield `${i === 0 ? '' : '\n'}${flow(title, page.room)}\n`;
      yield* drawGroup(group, options, page);
    }
  });
}
