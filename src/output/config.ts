// config_db.json as `config save` writes it: natural order, sorted fields, indent 4.
import { HOST_NAMESPACE } from '../model/catalog.js';
import type { Change } from '../model/change.js';
import { type DecodedRow, decodeRow } from '../model/fields.js';
import { toBase64 } from '../support/bytes.js';
import { InputError } from '../support/errors.js';
import { option } from '../support/option-names.js';
import { collecting } from './collecting.js';
import { perFieldOrder } from './field-order.js';
import type { Format, FormatOptions } from './format.js';
import { indented, nameJson, textJson } from '../model/tuple/json-text.js';

const STEP = '    ';

/** A reader skips a name that does not start with a capital, and takes one with a separator for a whole Redis key. */
function tableJson(table: string): string {
  return /^[A-Z][^|:]*$/.test(table) ? nameJson(table) : `"base64:${toBase64(table)}"`;
}

/** Writes rows with sorted fields. */
function rowWriter(indent: string): (row: DecodedRow) => string {
  const orderOf = perFieldOrder((row, indexes) =>
    indexes
      .sort((a, b) => (row[a] < row[b] ? -1 : 1))
      .map((index) => ({ index, opening: `${nameJson(String(row[index]))}: ` })),
  );
  return (row) => {
    const members = orderOf(row).map(({ index, opening }) => {
      const value = row[index + 1];
      return (
        opening +
        (typeof value === 'string' ? textJson(value) : indented(value.map(textJson), indent + STEP, '[', ']'))
      );
    });
    return indented(members, indent);
  };
}

function* configPieces(tables: readonly Change[][], indent: string, raw: boolean): Generator<string> {
  const rowIndent = indent + STEP + STEP;
  const rowJson = rowWriter(rowIndent);
  for (const [t, rows] of tables.entries()) {
    yield `${t === 0 ? '{' : ','}\n${indent}${STEP}${tableJson(rows[0].table)}: `;
    for (const [r, { key, row = [] }] of rows.entries()) {
      yield `${r === 0 ? '{' : ','}\n${rowIndent}${nameJson(key)}: ${rowJson(decodeRow(row, raw))}`;
    }
    yield `\n${indent}${STEP}}`;
  }
  yield tables.length === 0 ? '{}' : `\n${indent}}`;
}

export function configFormat(options: FormatOptions): Format {
  const { raw, namespaces } = options;
  // Files may span databases or switches although no list of them was given.
  if (namespaces?.some(({ db, host }) => db !== namespaces[0].db || host !== namespaces[0].host))
    throw new InputError(`a config file holds one database of one switch; choose it with ${option('db')}`);
  return collecting(options, function* (tables) {
    if (!namespaces) yield* configPieces(tables, '', raw);
    for (const [i, ref] of (namespaces ?? []).entries()) {
      yield `${i === 0 ? '{' : ','}\n${STEP}${nameJson(ref.namespace ?? HOST_NAMESPACE)}: `;
      yield* configPieces(
        tables.filter(([first]) => first.ref === ref),
        STEP,
        raw,
      );
    }
    yield namespaces ? '\n}\n' : '\n';
  });
}
