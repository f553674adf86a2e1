// JSON text built by hand, because an object would reorder names such as "10".
import { toBase64, toMemberName } from '../../support/bytes.js';
import type { DecodedRow, FieldValue } from '../fields.js';
import { isPlain, quoteJson } from '../../support/escape.js';

/** ASCII without controls or a backslash. */
const PRINTABLE = /^[ -[\]-~]*$/;
const MAX_SPLICED = 1000;

function withQuotesEscaped(text: string): string {
  let [json, start] = ['"', 0];
  for (let at; (at = text.indexOf('"', start)) >= 0; start = at + 1) json += `${text.slice(start, at)}\\"`;
  return `${json}${text.slice(start)}"`;
}

/** A string, or `{"base64":"..."}` for bytes that are not UTF-8. */
export function textJson(text: string): string {
  if (isPlain(text)) return `"${text}"`;
  // The keys of ASIC_DB are JSON themselves, and need no other escape.
  if (text.length < MAX_SPLICED && PRINTABLE.test(text)) return withQuotesEscaped(text);
  return text.isWellFormed() ? quoteJson(text) : `{"base64":"${toBase64(text)}"}`;
}

export function nameJson(name: string): string {
  return textJson(toMemberName(name));
}

function valueJson(value: FieldValue): string {
  return typeof value === 'string' ? textJson(value) : `[${value.map(textJson).join(',')}]`;
}

// Rows of a table have the same names in the same order, so the last row's are kept ready. Most values need only
// quotes, and those are kept with the names: each piece that is joined costs more than its length does.
const lastNames: FieldValue[] = [];
const lastOpenings: { readonly text: string; readonly quoted: string; readonly betweenQuotes: string }[] = [];

export function fieldsJson(row: DecodedRow): string {
  if (row.length === 0) return '{}';
  let json = '';
  let inQuotes = false;
  for (let i = 0; i < row.length; i += 2) {
    const slot = i >> 1;
    if (lastNames[slot] !== row[i]) {
      lastNames[slot] = row[i];
      const text = [i === 0 ? '{' : ',', nameJson(String(row[i])), ':'].join('');
      lastOpenings[slot] = { text, quoted: [text, '"'].join(''), betweenQuotes: ['"', text, '"'].join('') };
    }
    const opening = lastOpenings[slot];
    const value = row[i + 1];
    const isBare = typeof value === 'string' && isPlain(value);
    if (isBare) json = json + (inQuotes ? opening.betweenQuotes : opening.quoted) + value;
    else json += (inQuotes ? '"' : '') + opening.text + valueJson(value);
    inQuotes = isBare;
  }
  return json + (inQuotes ? '"}' : '}');
}

/** An object without its undefined members. One that is an array holds names and values in turn. */
export function objectJson(members: object): string {
  const parts = Object.entries(members as Record<string, string | number | DecodedRow | undefined>).flatMap(
    ([name, value]) =>
      value === undefined
        ? []
        : `"${name}":${typeof value === 'object' ? fieldsJson(value) : typeof value === 'string' ? textJson(value) : value}`,
  );
  return `{${parts.join()}}`;
}

/** An object with one member to a line, as Python's json module indents it. */
export function indented(members: readonly string[], indent: string, open = '{', close = '}'): string {
  if (members.length === 0) return open + close;
  return `${open}\n${indent}    ${members.join(`,\n${indent}    `)}\n${indent}${close}`;
}

let lastTime = NaN;
let lastTimeJson = '';

export function timeJson(time: number): string {
  if (time !== lastTime) lastTimeJson = `"${new Date((lastTime = time)).toISOString()}"`;
  return lastTimeJson;
}
