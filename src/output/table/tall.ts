// A line for each field.
import type { Change } from '../../model/change.js';
import type { FieldValue } from '../../model/fields.js';
import type { Row } from '../../model/row.js';
import { sortNaturally } from '../../support/natural-order.js';
import { fieldChanges, increase } from '../field-changes.js';
import { orderedBy, perFieldOrder } from '../field-order.js';
import type { FormatOptions } from '../format.js';
import { namesBefore } from '../oid-names.js';
import { Column } from './column.js';
import { rowNumbers } from './grid.js';
import { cell, type Group } from './group.js';

export interface TallLayout {
  readonly columns: readonly Column[];
  /** The lines of each row. */
  readonly sections: readonly (readonly number[])[];
}

/** `fill` puts a row's cells from the line `start` on, and gives the number of lines. The row's remarks follow. */
function layout(
  group: Group,
  columns: readonly Column[],
  field: Column,
  fill: (change: Change, row: number, start: number) => number,
): TallLayout {
  const remarks = group.remarkColumns();
  let end = 0;
  const sections = group.changes.map((change, row) => {
    const start = end;
    end += fill(change, row, start);
    for (const { title, cells } of remarks) {
      if (cells[row] === undefined) continue;
      field.put(end, title);
      columns[columns.length - 1].put(end++, cells[row]);
    }
    if (end === start) end++;
    return rowNumbers(end - start, start);
  });
  return { columns, sections };
}

export function tallRows(group: Group, rows: readonly Row[], { fields }: FormatOptions): TallLayout {
  const [field, value] = [new Column('field'), new Column('value')];
  const sort = orderedBy(fields);
  const orderOf = perFieldOrder((row, indexes) => {
    const nameOf = (i: number): string => String(row[i]);
    return sort(sortNaturally(indexes, nameOf), nameOf).map((i) => ({ i, title: group.fieldTitle(nameOf(i)) }));
  });
  return layout(group, [field, value], field, ({ names }, r, start) => {
    const row = rows[r];
    let line = start;
    for (const { i, title } of orderOf(row)) {
      field.put(line, names ? group.fieldTitle(row[i], names) : title);
      value.put(line++, cell(row[i + 1], names));
    }
    return line - start;
  });
}

export function tallChanges(group: Group, { raw, fields }: FormatOptions): TallLayout {
  const columns = ['op', 'field', 'before', 'after'].map((title) => new Column(title));
  const [op, field, before, after] = columns;
  const sort = orderedBy(fields);
  return layout(group, columns, field, (change, _, start) => {
    const shown = (value: FieldValue = ''): string => cell(String(value), change.names);
    const differences = sort(fieldChanges(change, raw), ({ name }) => name);
    op.put(start, change.row ? 'SET' : 'DEL');
    for (const [i, difference] of differences.entries()) {
      field.put(start + i, group.fieldTitle(difference.name, change.names));
      before.put(start + i, cell(String(difference.before ?? ''), namesBefore(change)));
      after.put(start + i, shown(difference.after) + increase(change, difference));
    }
    return differences.length;
  });
}
