import { type Change, isMarker } from '../model/change.js';
import type { DatabaseRef } from '../model/database-ref.js';
import { decodeRow } from '../model/fields.js';
import { escapeText } from '../support/escape.js';
import type { Format, FormatOptions } from './format.js';

/** `leaf1/asic0/CONFIG_DB`: the columns stay the same however many switches there are. */
function refPath({ host, namespace, db }: DatabaseRef): string {
  return escapeText(`${host ? `${host}/` : ''}${namespace ? `${namespace}/` : ''}${db}`);
}

/** db, table, key, op, field, value. A DEL or an empty row is one line with the last two empty. */
export function tsvFormat({ raw }: FormatOptions): Format {
  const lines = ({ ref, table, key, row }: Change): string => {
    const opening = `${refPath(ref)}\t${escapeText(table)}\t${escapeText(key)}\t${row ? 'SET' : 'DEL'}\t`;
    const fields = decodeRow(row ?? [], raw);
    let text = '';
    for (let i = 0; i < fields.length; i += 2) {
      text += `${opening}${escapeText(String(fields[i]))}\t${escapeText(String(fields[i + 1]))}\n`;
    }
    return text || `${opening}\t\n`;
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
