import type { Input } from './input.js';
import { type Json, JsonObject } from './json-value.js';
import { Problem } from './problem.js';
import { rowToDelete, rowToSet, scalarText } from './rows.js';

export function looksLikeTuple(value: Json | undefined): boolean {
  return value instanceof JsonObject && ['op', 'table'].some((name) => typeof value.get(name) === 'string');
}

function optionalText(tuple: JsonObject, name: string): string | undefined {
  const value = tuple.get(name);
  if (value === undefined || value === null) return undefined;
  const text = typeof value === 'boolean' ? undefined : scalarText(value);
  if (text === undefined) throw new Problem(tuple.line, `"${name}" must be a string`);
  return text;
}

/** Adds one tuple. A SET replaces its row, and markers are passed over. */
export function readTuple(input: Input, tuple: Json, line: number): void {
  if (!(tuple instanceof JsonObject))
    throw new Problem(line, 'expected a tuple: an object with table, key, op and fields');
  const op = tuple.get('op');
  if (op === 'SYNCED' || op === 'GAP') return;
  if (op !== 'SET' && op !== 'DEL') throw new Problem(tuple.line, 'a tuple needs "op": "SET" or "DEL"');
  const table = optionalText(tuple, 'table');
  const key = optionalText(tuple, 'key');
  if (table === undefined || key === undefined)
    throw new Problem(tuple.line, 'a tuple needs "table" and "key"');
  const { rows } = input.section({
    db: optionalText(tuple, 'db'),
    namespace: optionalText(tuple, 'namespace'),
    host: optionalText(tuple, 'host'),
  });
  const fields = tuple.get('fields');
  if (op === 'DEL') rows.push(rowToDelete(table, key, tuple.line));
  else if (fields instanceof JsonObject) rows.push(rowToSet(table, key, 'replace', fields, tuple.line));
  else throw new Problem(tuple.line, 'a SET needs "fields": an object, which may be empty');
}
