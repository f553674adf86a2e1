import { type Change, isMarker, type Marker } from '../model/change.js';
import { refLabel } from '../model/database-ref.js';
import { decodeRow, type FieldValue } from '../model/fields.js';
import type { Row } from '../model/row.js';
import { MASK } from '../model/secrets.js';
import { escapeText } from '../support/escape.js';
import { fieldChanges, type ShownChange } from './field-changes.js';
import type { Format, FormatOptions } from './format.js';
import { PLAIN_STYLE, type Style } from './style.js';
import { padding, widthOf } from './width.js';

/** One long key must not push every later line to the right. */
const MAX_COLUMN = 32;
/** After this long without a change, elapsed time starts again from zero. */
const NEW_BURST_MS = 10_000;

let lastTime = NaN;
let lastClock = '';

/** Local time of day, with milliseconds. */
export function clock(time: number): string {
  if (time === lastTime) return lastClock;
  const date = new Date((lastTime = time));
  return (lastClock = `${date.toTimeString().slice(0, 8)}.${String(date.getMilliseconds()).padStart(3, '0')}`);
}

/** Quoted where its end would otherwise be hard to see. */
function word(value: FieldValue): string {
  const text = escapeText(String(value));
  return text === '' || (text.includes(' ') && !text.startsWith(`${MASK} `))
    ? `"${text.replaceAll('"', '\\"')}"`
    : text;
}

export function describeRow(row: Row, raw: boolean, style: Style): string {
  const fields = decodeRow(row, raw);
  let text = '';
  for (let i = 0; i < fields.length; i += 2)
    text += `${i === 0 ? '' : ' '}${style.quiet(`${word(fields[i])}=`)}${word(fields[i + 1])}`;
  return text || style.quiet('(no fields)');
}

function describeField({ name, before, after }: ShownChange, style: Style): string {
  if (before === undefined) return style.added(`+${word(name)}=${word(after ?? '')}`);
  if (after === undefined) return style.removed(`-${word(name)}=${word(before)}`);
  if (Array.isArray(before) && Array.isArray(after)) {
    const [old, now] = [new Set(before), new Set(after)];
    const items = [
      ...after.filter((item) => !old.has(item)).map((item) => style.added(`+${word(item)}`)),
      ...before.filter((item) => !now.has(item)).map((item) => style.removed(`-${word(item)}`)),
    ];
    if (items.length > 0) return `${word(name)} ${items.join(' ')}`;
  }
  return `${word(name)} ${style.removed(word(before))} -> ${style.added(word(after))}`;
}

/** One aligned line for each change, showing only what changed. */
export function prettyFormat({ raw, style, labelled }: FormatOptions): Format {
  const widths = { ref: 0, table: 0, key: 0 };
  let burstStart = 0;
  let lastChange = -Infinity;

  const column = (name: keyof typeof widths, text: string, paint: (text: string) => string): string =>
    `${paint(text)}${padding(text, widths[name])}  `;

  const widen = (name: keyof typeof widths, text: string): void => {
    if (text.length * 2 > widths[name])
      widths[name] = Math.max(widths[name], Math.min(MAX_COLUMN, widthOf(escapeText(text))));
  };

  const timing = ({ time, cause }: Change): string => {
    if (time === undefined) return '';
    if (!labelled) return `${style.quiet(clock(time))}  `;
    if (cause === 'initial') return `${style.quiet(clock(time))}${' '.repeat(11)}`;
    if (time - lastChange > NEW_BURST_MS) burstStart = time;
    lastChange = time;
    const elapsed = `+${(Math.max(0, time - burstStart) / 1000).toFixed(3)}s`;
    return `${style.quiet(`${clock(time)} ${elapsed.padStart(8)}`)}  `;
  };

  const details = (change: Change): string => {
    const { row, prev } = change;
    if (!row) return prev ? style.quiet(`was ${describeRow(prev, raw, PLAIN_STYLE)}`) : '';
    if (!prev) return describeRow(row, raw, style);
    return (
      fieldChanges(change, raw)
        .map((field) => describeField(field, style))
        .join('  ') || style.quiet('(unchanged)')
    );
  };

  const changeLine = (change: Change): string => {
    const { ref, table, key, row, prev, cause } = change;
    const paintOp = !row
      ? style.removed
      : prev
        ? style.changed
        : cause === 'initial'
          ? style.quiet
          : style.added;
    const source = labelled ? escapeText(refLabel(ref)) : '';
    const line =
      timing(change) +
      (labelled ? column('ref', source, style.source(source)) : '') +
      `${paintOp(row ? 'SET' : 'DEL')}  ` +
      column('table', escapeText(table), style.source(table)) +
      column('key', escapeText(key), style.strong) +
      details(change);
    if (cause === 'resync') return `${line.trimEnd()}  ${style.quiet('(resync)')}\n`;
    return `${(row ?? prev) ? line : line.trimEnd()}\n`;
  };

  const markerLine = ({ marker, host }: Marker): string =>
    `${(marker === 'GAP' ? style.changed : style.quiet)(`-- ${marker}${host ? ` ${host}` : ''} --`)}\n`;

  return {
    add(items) {
      for (const item of items) {
        if (isMarker(item)) continue;
        if (labelled) widen('ref', refLabel(item.ref));
        widen('table', item.table);
        widen('key', item.key);
      }
      let text = '';
      for (const item of items) text += isMarker(item) ? markerLine(item) : changeLine(item);
      return text;
    },
  };
}
