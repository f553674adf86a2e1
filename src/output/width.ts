import stringWidth from 'string-width';

const ASCII = /^[ -~]*$/;
const characterWidths = new Map<string, number>();

/** Columns that escaped text takes. Asked per character, because string-width is slow on every call. */
export function widthOf(text: string): number {
  if (ASCII.test(text)) return text.length;
  let width = 0;
  for (const character of text) {
    let known = characterWidths.get(character);
    if (known === undefined) characterWidths.set(character, (known = stringWidth(character)));
    width += known;
  }
  return width;
}

export function padding(text: string, width: number): string {
  return ' '.repeat(Math.max(0, width - widthOf(text)));
}

/** Lines of at most `width` columns, broken after a comma, a space or a separator where there is one. */
export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  let start = 0;
  let used = 0;
  let breakAt = 0;
  let usedAtBreak = 0;
  let at = 0;
  for (const character of text) {
    const size = character <= '~' ? 1 : widthOf(character);
    while (used + size > width && at > start) {
      const end = breakAt > start ? breakAt : at;
      lines.push(text.slice(start, end));
      used = end === at ? 0 : used - usedAtBreak;
      start = end;
    }
    used += size;
    at += character.length;
    if (', |'.includes(character)) {
      breakAt = at;
      usedAtBreak = used;
    }
  }
  lines.push(text.slice(start));
  return lines;
}
