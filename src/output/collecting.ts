import { type Change, isMarker } from '../model/change.js';
import { sortIntoTables } from '../model/table-order.js';
import { inChunks } from '../support/collections.js';
import type { Format } from './format.js';

/** A format that needs every row before it can begin. `render` gets them table by table, in natural order. */
export function collecting(render: (tables: Change[][]) => Iterable<string>): Format {
  const changes: Change[] = [];
  return {
    add(items) {
      for (const item of items) if (!isMarker(item)) changes.push(item);
      return '';
    },
    end: () => render(sortIntoTables(changes)),
  };
}

/** Puts a streaming format in natural order. */
export function sorted(format: Format): Format {
  return collecting(function* (tables) {
    for (const chunk of inChunks(tables.flat(), 1000)) yield format.add(chunk);
    yield* format.end?.() ?? [];
  });
}
