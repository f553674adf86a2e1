import { type Change, isMarker, type StreamItem } from '../model/change.js';
import { refLabel } from '../model/database-ref.js';
import { isAsicDatabase } from '../model/oid.js';
import { escapeText } from '../support/escape.js';
import { counted } from '../support/wording.js';
import { FieldWords } from './field-words.js';
import type { Format, FormatOptions } from './format.js';
import { withNames } from './oid-names.js';
import type { Paint } from './style.js';
import { TimeColumn } from './time-column.js';
import { padding, widthOf } from './width.js';
import { BREAK, flow, INDENT, visibleWidth } from './wrap.js';

/** A longer text sticks out of its column, and does not push every later line to the right. */
const MAX_WIDTHS = { ref: 38, table: 24, key: 30 };
/** Beside the times and databases of a timeline there is less room, and its keys are of all kinds. */
const MAX_TIMELINE_WIDTHS = { ref: 38, table: 17, key: 0 };

/** One aligned line for each change, showing only what changed. On a terminal it wraps between fields. */
export function prettyFormat(options: FormatOptions): Format {
  const { style, labelled, isFiltered } = options;
  const mark = options.columns === undefined ? '' : BREAK;
  const gap = `${mark}  `;
  const words = new FieldWords(options, mark);
  const widths = { ref: 0, table: 0, key: 0 };
  const maxWidths = labelled ? MAX_TIMELINE_WIDTHS : MAX_WIDTHS;
  const times = new TimeColumn(style, labelled);
  const unannounced = new Set(options.skippedTables);
  /** The rows that a restart has made a recording forget, which share one line. */
  let forgotten: { readonly first: Change; count: number } | undefined;
  let lastFailed: Change | undefined;

  const keyOf = ({ key, names }: Change): string => withNames(escapeText(key), names);

  /** The padding goes after the mark, so that a break drops it. */
  const column = (name: keyof typeof widths, text: string, paint: Paint): string =>
    `${paint(text)}${mark}${padding(text, widths[name])}  `;

  const widen = (name: keyof typeof widths, text: string): void => {
    if (text.length * 2 > widths[name] && widthOf(text) <= maxWidths[name])
      widths[name] = Math.max(widths[name], widthOf(text));
  };

  const timing = (item: StreamItem): string =>
    item.time === undefined ? '' : times.text(item, !isMarker(item) && item.cause !== 'initial') + gap;

  const operation = ({ row, prev, cause, error }: Change): string => {
    if (error) return style.removed('ERR');
    if (!row) return style.removed('DEL');
    return (prev ? style.changed : cause === 'initial' ? style.quiet : style.added)('SET');
  };

  const details = (change: Change): string => {
    const { row, prev, error, request, crossing } = change;
    if (error) {
      const asked = row?.length ? gap + ((prev && words.differences(change)) || words.row(row, change)) : '';
      const failure = style.removed(
        `${request === 'view' ? 'change of view' : (request ?? (row ? 'SET' : 'DEL'))} failed: ${escapeText(error)}`,
      );
      return failure + (request ? asked.replaceAll('""', '?') : asked);
    }
    if (!row) return prev ? `${style.quiet('was')} ${words.row(prev, change, style.quiet)}` : '';
    return (
      (prev && (words.differences(change) || (!crossing && style.quiet('(unchanged)')))) ||
      words.row(row, change)
    );
  };

  const remarks = ({ type, partial, cause, crossing, request }: Change): string =>
    (type ? gap + style.quiet(`(${type})`) : '') +
    (partial && crossing
      ? gap + style.quiet(crossing === 'left' ? '(no longer selected)' : '(now selected)')
      : '') +
    (partial && !isFiltered && !request ? gap + style.quiet('(partial)') : '') +
    (cause === 'resync' ? gap + style.quiet('(resync)') : '');

  const changeLine = (change: Change, columns: number | undefined): string => {
    const { ref, table } = change;
    const source = labelled ? escapeText(refLabel(ref)) : '';
    const lead = timing(change) + (labelled ? column('ref', source, style.source(source)) : '');
    const opening =
      lead +
      operation(change) +
      gap +
      column('table', escapeText(table), style.source(table)) +
      column('key', keyOf(change), style.strong);
    const fields = details(change);
    const line = (fields === '' ? opening.trimEnd() : opening + fields) + remarks(change);
    if (columns === undefined) return line;
    // Later lines hang under the first field, or where that leaves them too little room, under the operation.
    const indents = [opening, lead].map((text) => visibleWidth(text.replaceAll(BREAK, '')));
    return flow(line, columns, [
      ...indents.filter((indent, i) => indent > INDENT && indent <= columns * (i ? 0.4 : 0.6)),
      INDENT,
    ]);
  };

  const aside = (item: StreamItem, text: string, paint = style.quiet): string =>
    `${times.dateLine(item)}${timing(item).replace(BREAK, '')}${paint(`-- ${text} --`)}\n`;

  const forgottenLine = (): string => {
    const line = forgotten
      ? aside(
          forgotten.first,
          `${counted(forgotten.count, 'row')} from before the restart ${forgotten.count === 1 ? 'is' : 'are'} forgotten`,
        )
      : '';
    forgotten = undefined;
    return line;
  };

  const textOf = (item: StreamItem, columns: number | undefined): string => {
    if (isMarker(item))
      return (
        forgottenLine() +
        aside(
          item,
          item.marker + (item.host ? ` ${escapeText(item.host)}` : ''),
          item.marker === 'GAP' ? style.changed : style.quiet,
        )
      );
    if (item.error) lastFailed = item;
    if (isForgotten(item) && item.recordedTime !== lastFailed?.recordedTime) {
      const earlier = forgotten?.first.recordedTime === item.recordedTime ? '' : forgottenLine();
      (forgotten ??= { first: item, count: 0 }).count++;
      return earlier;
    }
    if (!isSkipped(item)) return `${forgottenLine()}${times.dateLine(item)}${changeLine(item, columns)}\n`;
    const tables = [...unannounced].join(' and ');
    unannounced.clear();
    return tables && forgottenLine() + aside(item, `${tables} are left out; name them to see them`);
  };

  const isSkipped = ({ ref, table }: Change): boolean =>
    !!options.skippedTables?.includes(table) && isAsicDatabase(ref);

  return {
    add(items) {
      const columns = mark === '' ? undefined : (options.columns ?? Infinity);
      let last: Change | undefined;
      for (const item of items) {
        if (isMarker(item) || isForgotten(item)) continue;
        if (labelled && item.ref !== last?.ref) widen('ref', escapeText(refLabel(item.ref)));
        if (item.table !== last?.table) widen('table', escapeText(item.table));
        last = item;
        if (widths.key < maxWidths.key && item.key.length <= maxWidths.key) widen('key', keyOf(item));
      }
      let text = '';
      for (const item of items) text += textOf(item, columns);
      return text;
    },
    end: () => [forgottenLine()],
  };
}

function isForgotten({ row, cause, recordedTime, isLetGo }: Change): boolean {
  return !row && cause === 'resync' && recordedTime !== undefined && !isLetGo;
}
