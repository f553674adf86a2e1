// A line for each field.
import type { Change } from '../../model/change.js';
import type { DecodedRow, FieldValue } from '../../model/fields.js';
import { sortNaturally } from '../../support/natural-order.js';
import { fieldChanges, increase } from '../field-changes.js';
import { orderedBy, perFieldOrder } from '../field-order.js';
import type { FormatOptions } from '../format.js';
import { Column } from './column.js';
import { rowNumbers } from './grid.js';
import { cell, type Group } from './group.js';

export interface TallLayout {
  readonly columns: readonly Column[];
  /** The lines of each row. */
  readonly sections: readonly (readonly number[])[];
}

/** `addLines` pushes a row's cells onto the columns, and the row's remarks follow them. */
function layout(
  group: Group,
  columns: readonly Column[],
  nameColumn: Column,
  addLines: (change: Change, row: number) => void,
): TallLayout {
  const remarks = group.remarkColumns();
  const valueColumn = columns[columns.length - 1];
  const sections = group.changes.map((change, row) => {
    const start = nameColumn.cells.length;
    addLines(change, row);
    for (const { title, cells } of remarks)
      if (cells[row] !== undefined) valueColumn.cells[nameColumn.cells.push(title) - 1] = cells[row];
    if (nameColumn.cells.length === start) nameColumn.cells.push('');
    for (const { cells } of columns) cells.length = nameColumn.cells.length;
    return rowNumbers(nameColumn.cells.length - start, start);
  });
  return { columns, sections };
}

export function tallRows(group: Group, rows: readonly DecodedRow[], { fields }: FormatOptions): TallLayout {
  const [field, value] = [new Column('field'), new Column('value')];
  const sort = orderedBy(fields);
  const orderOf = perFieldOrder((row, indexes) => {
    const nameOf = (i: number): string => String(row[i]);
    return sort(sortNaturally(indexes, nameOf), nameOf).map((i) => ({ i, title: group.fieldTitle(nameOf(i)) }));
  });
  return layout(group, [field, value], field, ({ names }, r) => {
    for (const { i, title } of orderOf(rows[r])) {
      field.cells.push(names ? group.fieldTitle(String(rows[r][i]), names) : title);
      value.cells.push(cell(rows[r][i + 1], names));
    }
  });
}

export function tallChanges(group: Group, { raw, fields }: FormatOptions): TallLayout {
  const columns = ['op', 'field', 'before', 'after'].map((title) => new Column(title));
  const [op, field, before, after] = columns;
  const sort = orderedBy(fields);
  return layout(group, columns, field, (change) => {
    const shown = (value: FieldValue | undefined): string =>
      value === undefined ? '' : cell(value, change.names);
    op.cells.push(change.row ? 'SET' : 'DEL');
    for (const difference of sort(fieldChanges(change, raw), ({ name }) => name)) {
      field.cells.push(group.fieldTitle(difference.name, change.names));
      before.cells.push(shown(difference.before));
      after.cells.push(shown(difference.after) + increase(change, difference));
    }
  });
}
