import { type Change, isMarker, type Marker, type Place } from '../model/change.js';
import { decodeRow } from '../model/fields.js';
import type { Row } from '../model/row.js';
import type { Format, FormatOptions } from './format.js';
import { fieldsJson, textJson, timeJson } from './json.js';

/** `"host":...,"namespace":...,"db":...`, without the parts that do not apply. */
function placeJson({ host, namespace, db }: Place): string {
  const member = (name: string, value: string | undefined): string =>
    value ? `"${name}":${textJson(value)},` : '';
  return `${member('host', host)}${member('namespace', namespace)}"db":${textJson(db)}`;
}

function markerLine({ marker, host }: Marker): string {
  return `{${host ? `"host":${textJson(host)},` : ''}"op":"${marker}"}\n`;
}

export function jsonlFormat({ raw }: Pick<FormatOptions, 'raw'>): Format {
  let place: Place | undefined;
  let table = '';
  let opening = '';
  const rowJson = (row: Row): string => fieldsJson(decodeRow(row, raw));

  const changeLine = (change: Change): string => {
    if (change.place !== place || change.table !== table) {
      ({ place, table } = change);
      opening = [placeJson(place), ',"table":', textJson(table), ',"key":'].join('');
    }
    const { key, row, prev, time, cause } = change;
    let line = (time === undefined ? '{' : `{"time":${timeJson(time)},`) + opening + textJson(key);
    line += row ? `,"op":"SET","fields":${rowJson(row)}` : ',"op":"DEL","fields":{}';
    if (prev) line += `,"prev":${rowJson(prev)}`;
    return line + (cause ? `,"cause":"${cause}"}\n` : '}\n');
  };

  return {
    add(items) {
      let text = '';
      for (const item of items) text += isMarker(item) ? markerLine(item) : changeLine(item);
      return text;
    },
  };
}
