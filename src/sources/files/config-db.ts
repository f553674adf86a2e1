// config_db.json: {TABLE: {key: {field: value}}}, or one of those per namespace.
import { quoted } from '../../support/wording.js';
import type { Input } from './input.js';
import { JsonObject } from '../../support/json-value.js';
import { LineError } from '../../support/line-error.js';
import { membersOf, rowOfMember } from './rows.js';

const TABLE_NAME = /^[A-Z]/;
const NAMESPACE_NAME = /^(localhost|(asic|dpu)\d+)$/;

export function looksLikeMultiAsic(root: JsonObject): boolean {
  return root.names.some((name) => NAMESPACE_NAME.test(name));
}

export function readConfig(input: Input, root: JsonObject, namespace?: string): void {
  const { rows, bareTables } = input.section({ namespace });
  for (const [name, table, line] of membersOf(root)) {
    if (!TABLE_NAME.test(name)) input.skip('lower-case top-level name', name);
    else if (table === null) bareTables.push({ name, drop: true });
    else if (!(table instanceof JsonObject))
      throw new LineError(line, `the table ${quoted(name)} must be an object of rows, or null to delete it`);
    else if (table.names.length === 0) bareTables.push({ name, drop: false });
    else for (const [key, row, rowLine] of membersOf(table)) rows.push(rowOfMember(name, key, row, rowLine));
  }
}

export function readMultiAsic(input: Input, root: JsonObject): void {
  for (const [name, config, line] of membersOf(root)) {
    if (TABLE_NAME.test(name))
      throw new LineError(
        line,
        `the table ${quoted(name)} stands beside namespaces; move it into "localhost" or an ASIC`,
      );
    if (config instanceof JsonObject) readConfig(input, config, name);
    else if (NAMESPACE_NAME.test(name))
      throw new LineError(line, `the namespace ${quoted(name)} must be an object of tables`);
    else input.skip('lower-case top-level name', name);
  }
}
