import { toMap } from '../../model/row.js';
import { type Json, JsonObject } from '../../support/json-value.js';
import { LineError } from '../../support/line-error.js';
import type { Input } from './input.js';
import { rowToDelete, rowToSet, scalarText } from './rows.js';

export function looksLikeTuple(value: Json | undefined): boolean {
  return value instanceof JsonObject && ['op', 'table'].some((name) => typeof value.get(name) === 'string');
}

function optionalText(tuple: JsonObject, name: string): string | undefined {
  const value = tuple.get(name);
  if (value === undefined || value === null) return undefined;
  const text = typeof value === 'boolean' ? undefined : scalarText(value);
  if (text === undefined) throw new LineError(tuple.line, `"${name}" must be a string`);
  return text;
}

/** Adds one tuple. A SET replaces its row, and markers are passed over. */
export function readTuple(input: Input, tuple: Json, line: number): void {
  if (!(tuple instanceof JsonObject))
    throw new LineError(line, 'expected a tuple: an object with table, key, op and fields');
  const op = tuple.get('op');
  if (op === 'SYNCED' || op === 'GAP') return;
  if (op !== 'SET' && op !== 'DEL') throw new LineError(tuple.line, 'a tuple needs "op": "SET" or "DEL"');
  const table = optionalText(tuple, 'table');
  const key = optionalText(tuple, 'key');
  if (table === undefined || key === undefined)
    throw new LineError(tuple.line, 'a tuple needs "table" and "key"');
  const { rows } = input.section({
    db: optionalText(tuple, 'db'),
    namespace: optionalText(tuple, 'namespace'),
    host: optionalText(tuple, 'host'),
  });
  const fields = tuple.get('fields');
  const prev = tuple.get('prev');
  if (op === 'SET' && !(fields instanceof JsonObject))
    throw new LineError(tuple.line, 'a SET needs "fields": an object, which may be empty');
  let row =
    op === 'SET' && fields instanceof JsonObject
      ? rowToSet(table, key, 'replace', fields, tuple.line)
      : rowToDelete(table, key, tuple.line);
  if (tuple.get('type') === 'string') row = { ...row, type: 'string' };
  else if (op === 'SET' && tuple.get('partial') === true) {
    const before = prev instanceof JsonObject ? rowToSet(table, key, 'merge', prev, tuple.line).fields : [];
    const remove = [...(row.remove ?? []), ...toMap(before).keys()];
    row = { ...row, kind: 'merge', remove: remove.length > 0 ? remove : undefined, partial: true };
  }
  rows.push(row);
}
