import stringWidth from 'string-width';
import { obtain } from '../support/collections.js';

const NOT_ASCII = /[^ -~]/;
const characterWidths = new Map<number, number>();

/** Asked once for each character, because string-width is slow on every call. */
export function characterWidth(point: number): number {
  return obtain(characterWidths, point, () => stringWidth(String.fromCodePoint(point)));
}

export function isAscii(text: string): boolean {
  return !NOT_ASCII.test(text);
}

/** Columns that escaped text takes. */
export function widthOf(text: string): number {
  if (text.length > 24 && isAscii(text)) return text.length;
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
