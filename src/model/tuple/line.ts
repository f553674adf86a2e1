// The tuple as a line of JSON.
import { isMarker, type Marker, type StreamItem } from '../change.js';
import type { DatabaseRef } from '../database-ref.js';
import { decodeRow } from '../fields.js';
import type { Row } from '../row.js';
import { fieldsJson, textJson, timeJson } from './json-text.js';

/** How the line ends with which a watch goes on in a log. */
export const START_ENDING = ',"start":true}';

/** `"host":...,"namespace":...,"db":...`, without the parts that do not apply. */
function refJson({ host, namespace, db }: Pick<DatabaseRef, 'host' | 'namespace' | 'db'>): string {
  const member = (name: string, value: string | undefined): string =>
    value ? `"${name}":${textJson(value)},` : '';
  return `${member('host', host)}${member('namespace', namespace)}"db":${textJson(db)}`;
}

function timeMember({ time, recordedTime }: StreamItem): string {
  return time === undefined ? '' : `"time":${recordedTime ? `"${recordedTime}"` : timeJson(time)},`;
}

function markerLine(item: Marker): string {
  const { marker, host, start, isCut } = item;
  const origin = start ? `${refJson({ ...start, host })},` : host ? `"host":${textJson(host)},` : '';
  const rest = start
    ? `,"tables":[${start.tables.map(textJson).join()}]${START_ENDING}`
    : isCut
      ? ',"cut":true}'
      : '}';
  return `{${timeMember(item)}${origin}"op":"${marker}"${rest}\n`;
}

/** Gives the line of each item. Neighbours mostly share their table, so its text is kept ready. */
export function tupleLines(raw: boolean): (item: StreamItem) => string {
  let ref: DatabaseRef | undefined;
  let table = '';
  let opening = '';
  const rowJson = (row: Row): string => fieldsJson(decodeRow(row, raw));

  return (item) => {
    if (isMarker(item)) return markerLine(item);
    if (item.ref !== ref || item.table !== table) {
      ({ ref, table } = item);
      opening = [refJson(ref), ',"table":', textJson(table), ',"key":'].join('');
    }
    const { key, row, prev, cause } = item;
    let line = `{${timeMember(item)}`;
    line += opening + textJson(key) + (row ? ',"op":"SET"' : ',"op":"DEL"');
    if (item.type) line += `,"type":"${item.type}"`;
    line += row ? `,"fields":${rowJson(row)}` : ',"fields":{}';
    if (prev) line += `,"prev":${rowJson(prev)}`;
    if (item.partial) line += ',"partial":true';
    if (item.partial && item.crossing === 'left') line += ',"left":true';
    if (item.request) line += `,"request":"${item.request}"`;
    if (item.names) line += `,"names":${fieldsJson([...item.names].flat())}`;
    if (item.error) line += `,"error":${textJson(item.error)}`;
    return line + (cause ? `,"cause":"${cause}"}\n` : '}\n');
  };
}
