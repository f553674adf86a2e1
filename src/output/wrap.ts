// Breaking text into lines.
import { stripVTControlCharacters } from 'node:util';
import { characterWidth, widthOf } from './width.js';

const [SPACE, COMMA, BAR] = [0x20, 0x2c, 0x7c];
/** An OID, or an IPv4, IPv6 or MAC address. People copy and search for these, so they stay on one line. */
const UNBREAKABLE =
  /oid:0x[\da-f]{1,16}|(?:(?:\d{1,3}\.){3}\d{1,3}|(?<!\w)[\da-f]{0,4}(?::[\da-f]{0,4}){2,7}(?:\.\d{1,3}){0,3})(?:\/\d{1,3})?/gi;
const LONGEST_UNBREAKABLE = 50;

/** The least width at which `wrap` keeps every OID and address in `text` whole. */
export function unbreakableWidth(text: string): number {
  let width = 0;
  for (const [found] of text.matchAll(UNBREAKABLE)) width = Math.max(width, found.length);
  return width;
}

/** Where to end a line that is full at `at`, and has no better place. */
function forcedBreak(text: string, start: number, at: number): number {
  const from = Math.max(start, at - LONGEST_UNBREAKABLE);
  for (const { 0: found, index } of text.slice(from, at + LONGEST_UNBREAKABLE).matchAll(UNBREAKABLE))
    if (from + index > start && from + index < at && from + index + found.length > at) return from + index;
  return at;
}

/** Lines of at most `width` columns, broken after a comma, a space or a separator where there is one. */
export function* wrap(text: string, width: number): Generator<string> {
  let start = 0;
  let used = 0;
  let breakAt = 0;
  for (let at = 0; at < text.length; ) {
    const point = text.codePointAt(at) ?? 0;
    const size = point < 0x7f ? 1 : characterWidth(point);
    while (used + size > width && at > start) {
      const end = breakAt > start ? breakAt : forcedBreak(text, start, at);
      yield text.slice(start, end);
      used = widthOf(text.slice(end, at));
      start = end;
    }
    used += size;
    at += point > 0xffff ? 2 : 1;
    // A name in brackets stays with its OID, if the line has another place to break.
    if (point === COMMA || point === BAR || (point === SPACE && (text[at] !== '(' || breakAt <= start)))
      breakAt = at;
  }
  yield text.slice(start);
}

/** Marks a place where `flow` may break. Escaped text never holds it. */
export const BREAK = '\0';

export const INDENT = 4;

/** The columns that painted text takes. */
export function visibleWidth(text: string): number {
  return widthOf(text.includes('\x1b') ? stripVTControlCharacters(text) : text);
}

/**
 * Fills lines with painted text, breaking at its marks. Later lines begin at the first of `indents` at which
 * every piece fits. Only a piece that is wider than a line is itself broken.
 */
export function flow(text: string, columns: number, indents: readonly number[] = [INDENT]): string {
  const pieces = text.split(BREAK).map((piece) => ({ piece, width: visibleWidth(piece) }));
  let indent: number | undefined;
  let lines = '';
  let used = 0;
  for (const [i, { piece, width }] of pieces.entries()) {
    if (used + width <= columns) {
      lines += piece;
      used += width;
      continue;
    }
    indent ??=
      indents.find((tried) => pieces.every((later, at) => at < i || tried + later.width <= columns)) ?? INDENT;
    const word = piece.trimStart();
    const fits = indent + visibleWidth(word) <= columns;
    for (const part of fits ? [word] : wrap(stripVTControlCharacters(word), columns - indent)) {
      const margin = used === 0 ? 0 : indent;
      lines += used === 0 ? part : `\n${' '.repeat(margin)}${part}`;
      used = margin + visibleWidth(part);
    }
  }
  return lines;
}
