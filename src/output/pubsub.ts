// How pub/sub messages are printed.
import type { Decoded, Message } from '../model/message.js';
import type { Masker } from '../model/secrets.js';
import { fieldsJson, textJson, timeJson } from '../model/tuple/json-text.js';
import { escapeText } from '../support/escape.js';
import type { FormatName } from './format.js';
import { clock, describeRow } from './pretty.js';
import type { Style } from './style.js';

interface DecodedMessage {
  readonly received: Message;
  readonly decoded: Decoded | undefined;
}

/** A keyspace event names its key, and an SNMP community's key is the secret. */
function maskMessage({ received, decoded }: DecodedMessage, masker: Masker): DecodedMessage {
  if (decoded?.type === 'notification') {
    const fields = masker.fields('', decoded.fields);
    if (fields === decoded.fields) return { received, decoded };
    return {
      received: { ...received, message: JSON.stringify([decoded.op, decoded.data, ...fields]) },
      decoded: { ...decoded, fields },
    };
  }
  if (!decoded || decoded.type === 'doorbell') return { received, decoded };
  const key = masker.key(decoded);
  if (key === decoded.key) return { received, decoded };
  const holder = decoded.type === 'keyspace' ? 'channel' : 'message';
  const masked = received[holder].slice(0, -decoded.key.length) + key;
  const pattern = received.pattern?.replaceAll(decoded.key, key);
  return { received: { ...received, pattern, [holder]: masked }, decoded: { ...decoded, key } };
}

function decodedJson(decoded: Decoded): string {
  const members = Object.entries(decoded).flatMap(
    ([name, value]: [string, string | readonly string[] | undefined]) =>
      value === undefined ? [] : `"${name}":${typeof value === 'string' ? textJson(value) : fieldsJson(value)}`,
  );
  return `{${members.join(',')}}`;
}

function messageJsonLine({ received: { time, channel, message, pattern }, decoded }: DecodedMessage): string {
  let line = `{"time":${timeJson(time)},"channel":${textJson(channel)},"message":${textJson(message)}`;
  if (pattern !== undefined) line += `,"pattern":${textJson(pattern)}`;
  return `${line}${decoded ? `,"decoded":${decodedJson(decoded)}` : ''}}\n`;
}

function messageTsvLine({ received: { time, channel, message } }: DecodedMessage): string {
  return `${timeJson(time).slice(1, -1)}\t${escapeText(channel)}\t${escapeText(message)}\n`;
}

function explain(decoded: Decoded, style: Style): string {
  if (decoded.type === 'doorbell') return escapeText(`doorbell: a producer staged rows of ${decoded.table}`);
  if (decoded.type === 'notification') {
    const fields = decoded.fields.length > 0 ? ` ${describeRow(decoded.fields, true, style)}` : '';
    return `notification: ${escapeText(`${decoded.op} ${decoded.data}`)}${fields}`;
  }
  return escapeText(`${decoded.event} on ${decoded.db} ${decoded.table} ${decoded.key}`.trimEnd());
}

function messagePrettyLine(
  { received: { time, channel, message }, decoded }: DecodedMessage,
  style: Style,
): string {
  const opening = `${style.quiet(clock(time))}  ${style.source(channel)(escapeText(channel))}  `;
  if (decoded?.type === 'notification') return `${opening}${explain(decoded, style)}\n`;
  return `${opening}${escapeText(message)}${decoded ? `  ${style.quiet(`(${explain(decoded, style)})`)}` : ''}\n`;
}

/** Gives the line of each message. With `raw`, a message is still decoded if that is needed to mask it. */
export function messageLines(
  format: FormatName,
  decode: (message: Message) => Decoded | undefined,
  { style, masker, raw }: { style: Style; masker: Masker | undefined; raw: boolean },
): (message: Message) => string {
  const print = format === 'jsonl' ? messageJsonLine : format === 'tsv' ? messageTsvLine : messagePrettyLine;
  return (received) => {
    const item = { received, decoded: raw && !masker ? undefined : decode(received) };
    const shown = masker ? maskMessage(item, masker) : item;
    return print(raw ? { ...shown, decoded: undefined } : shown, style);
  };
}
