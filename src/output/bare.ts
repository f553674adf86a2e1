// Bare keys and values, a row to a line, for scripts.
import { type Change, isMarker, redisKeyOf } from '../model/change.js';
import { fieldText } from '../model/fields.js';
import type { Row } from '../model/row.js';
import { obtain } from '../support/collections.js';
import { escapeControls, escapeText } from '../support/escape.js';
import { collecting } from './collecting.js';
import type { Format, FormatOptions } from './format.js';
import { nameColumns } from './oid-names.js';
import { refPath } from './tsv.js';

/** Lines in natural order. Until then only the `cells` of each row are held, and a row with none is left out. */
function sortedLines(
  options: FormatOptions,
  cellsOf: (row: Row) => Row | undefined,
  lineOf: (change: Change, labelled: boolean) => string,
): Format {
  const format = collecting(options, function* (tables, { labelled }) {
    for (const changes of tables) {
      const source = labelled ? `${refPath(changes[0].ref)}\t` : '';
      for (const change of changes) yield `${source}${lineOf(change, labelled)}\n`;
    }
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

export function keysFormat(options: FormatOptions): Format {
  const spans = new Map<string, boolean>();
  const spansTables = ({ ref: { separator } }: Change): boolean =>
    obtain(spans, separator, () => options.spansTables?.(separator) ?? false);
  const noCells: Row = [];
  return sortedLines(
    options,
    () => noCells,
    (change) =>
      escapeText(spansTables(change) || change.key === '' ? redisKeyOf(change) : change.key) +
      nameColumns(change.names, change.key, ''),
  );
}

/** One value alone is exact. Beside others it is escaped, so that a tab in it cannot shift the columns. */
export function valuesFormat(options: FormatOptions): Format {
  const { fields = [], isTerminal } = options;
  return sortedLines(
    options,
    (row) => {
      const values = fields.map((field) => fieldText(row, field));
      return values.some((value) => value !== undefined) ? values.map((value) => value ?? '') : undefined;
    },
    ({ key, row: values = [], names }, labelled) => {
      const named = nameColumns(names, key, values.join());
      if (values.length > 1 || labelled || named !== '') return values.map(escapeText).join('\t') + named;
      return isTerminal ? escapeControls(values[0]) : values[0];
    },
  );
}
