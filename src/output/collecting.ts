import { type Change, isMarker } from '../model/change.js';
import { sortIntoTables } from '../model/table-order.js';
import { inChunks } from '../support/collections.js';
import type { Format, FormatOptions } from './format.js';

/**
 * A format that needs every row before it can begin. `render` gets them table by table, in natural order.
 * Rows that turn out to be of several databases are labelled.
 */
export function collecting(
  options: FormatOptions,
  render: (tables: Change[][], options: FormatOptions) => Iterable<string>,
): Format {
  const changes: Change[] = [];
  return {
    add(items) {
      for (const item of items) if (!isMarker(item)) changes.push(item);
      return '';
    },
    end() {
      const tables = sortIntoTables(changes);
      return render(tables, {
        ...options,
        labelled: options.labelled || tables.some(([{ ref }]) => ref !== tables[0][0].ref),
      });
    },
  };
}

/** Puts a streaming format in natural order. */
export function sorted(given: FormatOptions, make: (options: FormatOptions) => Format): Format {
  return collecting(given, function* (tables, options) {
    const format = make(options);
    for (const chunk of inChunks(tables.flat(), 1000)) yield format.add(chunk);
    yield* format.end?.() ?? [];
  });
}
