import stringWidth from 'string-width';
import { obtain } from '../support/collections.js';

const NOT_ASCII = /[^ -~]/;
const SPACE = 0x20;
const COMMA = 0x2c;
const BAR = 0x7c;
const characterWidths = new Map<number, number>();

/** Asked once for each character, because string-width is slow on every call. */
function characterWidth(point: number): number {
  return obtain(characterWidths, point, () => stringWidth(String.fromCodePoint(point)));
}

/** Columns that escaped text takes. */
export function widthOf(text: string): number {
  if (text.length > 24 && !NOT_ASCII.test(text)) return text.length;
  let width = 0;
  for (let at = 0; at < text.length; at++) {
    if (text.charCodeAt(at) < 0x7f) width++;
    else {
      const point = text.codePointAt(at) ?? 0;
      width += characterWidth(point);
      if (point > 0xffff) at++;
    }
  }
  return width;
}

export function padding(text: string, width: number): string {
  return ' '.repeat(Math.max(0, width - widthOf(text)));
}

/** Lines of at most `width` columns, broken after a comma, a space or a separator where there is one. */
export function wrap(text: string, width: number): string[] {
  if (widthOf(text) <= width) return [text];
  const lines: string[] = [];
  let start = 0;
  let used = 0;
  let breakAt = 0;
  let usedAtBreak = 0;
  for (let at = 0; at < text.length; ) {
    const point = text.codePointAt(at) ?? 0;
    const size = point < 0x7f ? 1 : characterWidth(point);
    while (used + size > width && at > start) {
      const end = breakAt > start ? breakAt : at;
      lines.push(text.slice(start, end));
      used = end === at ? 0 : used - usedAtBreak;
      start = end;
    }
    used += size;
    at += point > 0xffff ? 2 : 1;
    if (point === COMMA || point === SPACE || point === BAR) {
      breakAt = at;
      usedAtBreak = used;
    }
  }
  lines.push(text.slice(start));
  return lines;
}
