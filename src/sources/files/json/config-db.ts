// config_db.json: {TABLE: {key: {field: value}}}, or one of those per namespace.
import { JsonObject, PackedObject } from '../../../support/json-value.js';
import { LineError } from '../../../support/line-error.js';
import { type Input, LOWER_CASE_NAME } from './input.js';
import { eachMember, notARow, quotedName, rowOfMember } from './rows.js';

/** SONiC skips a name that does not start with a capital, so `dump` writes such a table's name as bytes. */
const TABLE_NAME = /^([A-Z]|base64:)/;
const NAMESPACE_NAME = /^(localhost|(asic|dpu)\d+)$/;

export function looksLikeMultiAsic(root: JsonObject): boolean {
  return root.names.some((name) => NAMESPACE_NAME.test(name));
}

export function readConfig(input: Input, root: JsonObject, namespace?: string): void {
  const section = input.section({ namespace });
  const { rows, bareTables } = section;
  eachMember(root, (name, table, line, written) => {
    if (!TABLE_NAME.test(written)) input.skip(LOWER_CASE_NAME, name);
    else if (table === null) bareTables.push({ name, drop: true });
    else if (table instanceof PackedObject) throw notARow(name, line);
    else if (!(table instanceof JsonObject))
      throw new LineError(
        line,
        `the table ${quotedName(name)} must be an object of rows, or null to delete it`,
      );
    else if (table.names.length === 0) bareTables.push({ name, drop: false });
    else eachMember(table, (key, row, rowLine) => rows.push(rowOfMember(section, name, key, row, rowLine)));
  });
}

export function readMultiAsic(input: Input, root: JsonObject): void {
  eachMember(root, (name, config, line, written) => {
    if (TABLE_NAME.test(written))
      throw new LineError(
        line,
        `the table ${quotedName(name)} stands beside namespaces; move it into "localhost" or an ASIC`,
      );
    if (config instanceof JsonObject) readConfig(input, config, name);
    else if (NAMESPACE_NAME.test(name))
      throw new LineError(line, `the namespace ${quotedName(name)} must be an object of tables`);
    else input.skip(LOWER_CASE_NAME, name);
  });
}
