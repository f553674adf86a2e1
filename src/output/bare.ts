// Bare keys and values, a row to a line, for scripts.
import { type Change, isMarker, redisKeyOf } from '../model/change.js';
import { fieldText } from '../model/fields.js';
import type { Row } from '../model/row.js';
import { escapeControls, escapeText } from '../support/escape.js';
import { collecting } from './collecting.js';
import type { Format, FormatOptions } from './format.js';
import { nameColumns } from './oid-names.js';

/** Lines in natural order. Until then only the `cells` of each row are held, and a row with none is left out. */
function sortedLines(cellsOf: (row: Row) => Row | undefined, lineOf: (change: Change) => string): Format {
  const format = collecting(function* (tables) {
    for (const changes of tables) for (const change of changes) yield `${lineOf(change)}\n`;
  });
  const narrowed = (change: Change): Change[] => {
    const row = cellsOf(change.row ?? []);
    return row ? [{ ...change, row }] : [];
  };
  return {
    ...format,
    add: (items) => format.add(items.flatMap((item) => (isMarker(item) ? [] : narrowed(item)))),
  };
}

export function keysFormat({ spansTables }: FormatOptions): Format {
  const noCells: Row = [];
  return sortedLines(
    () => noCells,
    (change) =>
      escapeText(spansTables || change.key === '' ? redisKeyOf(change) : change.key) +
      nameColumns(change.names, change.key, ''),
  );
}

/** One value alone is exact. Beside others it is escaped, so that a tab in it cannot shift the columns. */
export function valuesFormat({ fields = [], isTerminal }: FormatOptions): Format {
  return sortedLines(
    (row) => {
      const values = fields.map((field) => fieldText(row, field));
      return values.some((value) => value !== undefined) ? values.map((value) => value ?? '') : undefined;
    },
    ({ key, row: values = [], names }) => {
      const named = nameColumns(names, key, values.join());
      if (values.length > 1 || named !== '') return values.map(escapeText).join('\t') + named;
      return isTerminal ? escapeControls(values[0]) : values[0];
    },
  );
}
