// How pub/sub messages are printed.
import type { Decoded, Message } from '../model/message.js';
import type { Masker } from '../model/secrets.js';
import { fieldsJson, objectJson, textJson, timeJson } from '../model/tuple/json-text.js';
import { escapeText } from '../support/escape.js';
import { clock } from './clock.js';
import { FieldWords } from './field-words.js';
import type { FormatName } from './format.js';
import { nameColumns, type Names, withNames } from './oid-names.js';
import type { Style } from './style.js';

interface DecodedMessage {
  readonly received: Message;
  readonly decoded: Decoded | undefined;
  readonly names?: Names;
}

/** A request is `[op, key]` and a response is `[status, key]` or `[key, status]`. */
const VERB = /^(SET|DEL|set|del|SWSS_RC_\w+|)$/;

/** JSON is masked by its members, and other text only by a key that it ends in. */
function maskPayload(text: string, context: string, masker: Masker): string {
  try {
    const value: unknown = JSON.parse(text);
    const masked = JSON.stringify(masker.json(value, context));
    return masked === JSON.stringify(value) ? text : masked;
  } catch {
    return masker.name(text);
  }
}

/** The channel says which table a notification is about, and its data is often a key of that table. */
function maskNotification(
  notification: Extract<Decoded, { type: 'notification' }>,
  channel: string,
  masker: Masker,
): typeof notification {
  const { op, data, fields } = notification;
  const about = `${channel} ${op} ${data}`.slice(0, 1000);
  const table = /SNMP_COMMUNITY(?![|:])/.exec(about)?.[0] ?? '';
  const masked = (text: string): string => maskPayload(text, about, masker);
  return {
    type: 'notification',
    op: masked(masker.key({ table: VERB.test(op) || op.includes(table) ? '' : table, key: op })),
    data: masked(masker.key({ table: VERB.test(data) || data.includes(table) ? '' : table, key: data })),
    fields: masker.fields(about, fields).map(masked),
  };
}

function maskMessage({ received, decoded }: DecodedMessage, masker: Masker): DecodedMessage {
  const channel = masker.name(received.channel);
  let { message, pattern } = received;
  if (decoded?.type === 'notification') {
    const items = ({ op, data, fields }: typeof masked): string => JSON.stringify([op, data, ...fields]);
    const masked = maskNotification(decoded, received.channel, masker);
    if (items(masked) !== items(decoded)) message = items(masked);
    decoded = masked;
  } else if (decoded?.type === 'doorbell') decoded = { ...decoded, table: masker.name(decoded.table) };
  else if (decoded) {
    const [table, key] = [masker.name(decoded.table), masker.key(decoded)];
    if (key !== decoded.key) pattern = pattern?.replaceAll(decoded.key, key);
    decoded = { ...decoded, table, key };
    message = masker.name(message);
  } else message = maskPayload(message, channel, masker);
  return {
    received: { time: received.time, channel, message, pattern: pattern && masker.name(pattern) },
    decoded,
  };
}

function messageJsonLine({
  received: { time, channel, message, pattern },
  decoded,
  names,
}: DecodedMessage): string {
  let line = `{"time":${timeJson(time)},"channel":${textJson(channel)},"message":${textJson(message)}`;
  if (pattern !== undefined) line += `,"pattern":${textJson(pattern)}`;
  if (names) line += `,"names":${fieldsJson([...names].flat())}`;
  return `${line}${decoded ? `,"decoded":${objectJson(decoded)}` : ''}}\n`;
}

function messageTsvLine({ received: { time, channel, message }, names }: DecodedMessage): string {
  return `${timeJson(time).slice(1, -1)}\t${escapeText(channel)}\t${escapeText(message)}${nameColumns(names, channel, message)}\n`;
}

function explain(decoded: Decoded, style: Style): string {
  if (decoded.type === 'doorbell') return escapeText(`doorbell: a producer staged rows of ${decoded.table}`);
  if (decoded.type === 'notification') {
    const fields =
      decoded.fields.length > 0 ? ` ${new FieldWords({ raw: true, style }).row(decoded.fields)}` : '';
    return `notification: ${escapeText(`${decoded.op} ${decoded.data}`)}${fields}`;
  }
  return escapeText(`${decoded.event} on ${decoded.db} ${decoded.table} ${decoded.key}`.trimEnd());
}

function messagePrettyLine(
  { received: { time, channel, message }, decoded, names }: DecodedMessage,
  style: Style,
): string {
  const opening = `${style.quiet(clock(time))}  ${style.source(channel)(escapeText(channel))}  `;
  if (decoded?.type === 'notification') return `${opening}${withNames(explain(decoded, style), names)}\n`;
  return `${opening}${withNames(escapeText(message), names)}${decoded ? `  ${style.quiet(`(${withNames(explain(decoded, style), names)})`)}` : ''}\n`;
}

/** Gives the line of each message. With `raw`, a message is still decoded if that is needed to mask it. */
export function messageLines(
  format: FormatName,
  decode: (message: Message) => Decoded | undefined,
  { style, masker, raw }: { style: Style; masker: Masker | undefined; raw: boolean },
): (message: Message, names?: Names) => string {
  const print = format === 'jsonl' ? messageJsonLine : format === 'tsv' ? messageTsvLine : messagePrettyLine;

  return (received, names) => {
    const item = { received, decoded: raw && !masker ? undefined : decode(received) };
    const shown = masker ? maskMessage(item, masker) : item;
    return print(
      raw || names ? { received: shown.received, decoded: raw ? undefined : shown.decoded, names } : shown,
      style,
    );
  };
}
