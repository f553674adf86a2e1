import { type Change, isMarker } from '../model/change.js';
import type { DatabaseRef } from '../model/database-ref.js';
import { decodeRow } from '../model/fields.js';
import { escapeText } from '../support/escape.js';
import type { Format, FormatOptions } from './format.js';
import { nameColumns } from './oid-names.js';

/** `leaf1/asic0/CONFIG_DB`: the columns stay the same however many switches there are. */
export function refPath({ host, namespace, db }: Pick<DatabaseRef, 'host' | 'namespace' | 'db'>): string {
  return escapeText(`${host ? `${host}/` : ''}${namespace ? `${namespace}/` : ''}${db}`);
}

/**
 * db, table, key, op, field, value. A DEL or an empty row is one line with the last two empty. A request
 * that failed is one line with ERROR, the op that was asked for, and its status.
 */
export function tsvFormat({ raw }: FormatOptions): Format {
  const lines = ({ ref, table, key, row, names, error, request }: Change): string => {
    const op = row ? 'SET' : 'DEL';
    const opening = `${refPath(ref)}\t${escapeText(table)}\t${escapeText(key)}\t${error ? 'ERROR' : op}\t`;
    const fields = error ? [request?.toUpperCase() ?? op, error] : decodeRow(row ?? [], raw);
    let text = '';
    for (let i = 0; i < fields.length; i += 2) {
      const value = String(fields[i + 1]);
      text += `${opening}${escapeText(String(fields[i]))}\t${escapeText(value)}${nameColumns(names, key, value)}\n`;
    }
    return text || `${opening}\t${nameColumns(names, key, '')}\n`;
  };
  return {
    add(items) {
      let text = '';
      for (const item of items)
        text += isMarker(item) ? `${escapeText(item.host ?? '')}\t\t\t${item.marker}\t\t\n` : lines(item);
      return text;
    },
  };
}
