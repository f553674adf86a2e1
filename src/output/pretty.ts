import { type Change, isMarker, type Marker } from '../model/change.js';
import { refLabel } from '../model/database-ref.js';
import { escapeText } from '../support/escape.js';
import { clock } from './clock.js';
import { FieldWords } from './field-words.js';
import type { Format, FormatOptions } from './format.js';
import { withNames } from './oid-names.js';
import type { Paint } from './style.js';
import { padding, widthOf } from './width.js';
import { BREAK, flow, INDENT, visibleWidth } from './wrap.js';

/** One long key must not push every later line to the right. */
const MAX_COLUMN = 38;
/** After this long without a change, elapsed time starts again from zero. */
const NEW_BURST_MS = 10_000;

/** One aligned line for each change, showing only what changed. On a terminal it wraps between fields. */
export function prettyFormat(options: FormatOptions): Format {
  const { style, labelled, isFiltered } = options;
  const mark = options.columns === undefined ? '' : BREAK;
  const gap = `${mark}  `;
  const words = new FieldWords(options, mark);
  const widths = { ref: 0, table: 0, key: 0 };
  let burstStart = 0;
  let lastChange = -Infinity;
  let lastDate = '';

  const keyOf = ({ key, names }: Change): string => withNames(escapeText(key), names);

  /** The padding goes after the mark, so that a break drops it. */
  const column = (name: keyof typeof widths, text: string, paint: Paint): string =>
    `${paint(text)}${mark}${padding(text, widths[name])}  `;

  const widen = (name: keyof typeof widths, text: string): void => {
    if (text.length * 2 > widths[name] && widths[name] < MAX_COLUMN)
      widths[name] = Math.max(widths[name], Math.min(MAX_COLUMN, widthOf(text)));
  };

  /** A recording has no zone, so its time is shown as it was written. */
  const timing = ({ time, recordedTime, cause }: Change): string => {
    if (time === undefined) return '';
    const when = recordedTime?.slice(recordedTime.indexOf('T') + 1) ?? clock(time);
    if (!labelled) return style.quiet(when) + gap;
    if (cause === 'initial') return `${style.quiet(when)}${mark}${' '.repeat(11)}`;
    if (time - lastChange > NEW_BURST_MS) burstStart = time;
    lastChange = time;
    const elapsed = `+${(Math.max(0, time - burstStart) / 1000).toFixed(3)}s`;
    return style.quiet(`${when} ${elapsed.padStart(8)}`) + gap;
  };

  const dateLine = ({ recordedTime }: Change): string => {
    const date = recordedTime?.slice(0, recordedTime.indexOf('T')) ?? lastDate;
    return date === lastDate ? '' : `${style.quiet(`-- ${(lastDate = date)} --`)}\n`;
  };

  const operation = ({ row, prev, cause, error }: Change): string => {
    if (error) return style.removed('ERR');
    if (!row) return style.removed('DEL');
    return (prev ? style.changed : cause === 'initial' ? style.quiet : style.added)('SET');
  };

  const details = (change: Change): string => {
    const { row, prev, error } = change;
    if (error) {
      const asked = row?.length ? gap + ((prev && words.differences(change)) || words.row(row, change)) : '';
      return style.removed(`${row ? 'SET' : 'DEL'} failed: ${escapeText(error)}`) + asked;
    }
    if (!row) return prev ? `${style.quiet('was')} ${words.row(prev, change, style.quiet)}` : '';
    return prev ? words.differences(change) || style.quiet('(unchanged)') : words.row(row, change);
  };

  const remarks = ({ type, partial, cause }: Change): string =>
    (type ? gap + style.quiet(`(${type})`) : '') +
    (partial && !isFiltered ? gap + style.quiet('(partial)') : '') +
    (cause === 'resync' ? gap + style.quiet('(resync)') : '');

  const changeLine = (change: Change, columns: number | undefined): string => {
    const { ref, table } = change;
    const source = labelled ? escapeText(refLabel(ref)) : '';
    const opening =
      timing(change) +
      (labelled ? column('ref', source, style.source(source)) : '') +
      operation(change) +
      gap +
      column('table', escapeText(table), style.source(table)) +
      column('key', keyOf(change), style.strong);
    const fields = details(change);
    const line = (fields === '' ? opening.trimEnd() : opening + fields) + remarks(change);
    if (columns === undefined) return line;
    // Later lines hang under the first field, unless that leaves them too little room.
    const indent = visibleWidth(opening.replaceAll(BREAK, ''));
    return flow(line, columns, indent <= columns * 0.6 ? indent : INDENT);
  };

  const markerLine = ({ marker, host }: Marker): string =>
    (marker === 'GAP' ? style.changed : style.quiet)(`-- ${marker}${host ? ` ${escapeText(host)}` : ''} --`);

  return {
    add(items) {
      const columns = mark === '' ? undefined : (options.columns ?? Infinity);
      let last: Change | undefined;
      for (const item of items) {
        if (isMarker(item)) continue;
        if (labelled && item.ref !== last?.ref) widen('ref', escapeText(refLabel(item.ref)));
        if (item.table !== last?.table) widen('table', escapeText(item.table));
        last = item;
        if (widths.key < MAX_COLUMN) widen('key', keyOf(item));
      }
      let text = '';
      for (const item of items)
        text += isMarker(item) ? `${markerLine(item)}\n` : `${dateLine(item)}${changeLine(item, columns)}\n`;
      return text;
    },
  };
}
