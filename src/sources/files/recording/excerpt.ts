// The output of grep, as people keep and paste it: with a file's name or a line number in front, an indent, or colours.
import { STAMP, STAMP_LENGTH } from './stamp.js';

const ESCAPE = '\x1b';
const COLOUR = new RegExp(`${ESCAPE}\\[[\\d;]*[mK]`, 'g');
/** A name has a letter, which tells it from the start of a line that was cut. */
const LEAD = String.raw`(?:[ \t>]{0,200}(?![ \t>]))(?:(?=[^\s|:\0]{0,999}[a-zA-Z])([^\s|"'{[\0][^|"\0\n:]{0,999}?)[:-])?(?:(\d{1,12})[:\t-])?[ \t]{0,200}`;
const WHOLE_LEAD = new RegExp(`^${LEAD}$`);
const RECORDED_LINE = new RegExp(`(?:^|[\\n\\0])${LEAD}${STAMP.source}`);

export function withoutColours(text: string): string {
  return text.includes(ESCAPE) ? text.replace(COLOUR, '') : text;
}

function recordedLines(head: string): string[] {
  return head
    .split('\n')
    .slice(0, -1)
    .filter((line) => line.length > STAMP_LENGTH);
}

/** A value may hold an escape too. grep follows each colour with `K`, and other tools end one on every line. */
export function isColoured(head: string): boolean {
  const lines = recordedLines(head);
  const hasReset = (line: string): boolean => line.includes(`${ESCAPE}[0m`) || line.includes(`${ESCAPE}[m`);
  return head.includes(`m${ESCAPE}[K`) || (lines.length > 0 && lines.every(hasReset));
}

/** A value may end in a space too, but only a copy from a terminal has one on every line. */
export function isPadded(head: string): boolean {
  const lines = recordedLines(head);
  return lines.length > 1 && lines.every((line) => /[ \t]\r?$/.test(line));
}

export function hasRecordedLine(head: string): boolean {
  return RECORDED_LINE.test(withoutColours(head));
}

/** The line number in what stands before a stamp, or NaN if it has none. Undefined if that is neither grep's nor an indent. */
export function lineNumberIn(lead: string): number | undefined {
  const found = WHOLE_LEAD.exec(lead);
  return found ? Number(found[2]) : undefined;
}

/** The file that the first recorded line of a text names. */
export function fileNamedIn(text: string): string | undefined {
  return RECORDED_LINE.exec(withoutColours(text))?.[1];
}
