const [NEWLINE, QUOTE, COMMA, MINUS, COLON, BACKSLASH] = Buffer.from('\n",-:\\');
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('[]{}');

function byteSet(characters: string): Uint8Array {
  const set = new Uint8Array(256);
  for (const code of Buffer.from(characters)) set[code] = 1;
  return set;
}

const IN_NUMBER = byteSet('0123456789+-.eE');
const ENDS_WORD = byteSet(' \t\r\n,:[]{}"');

/** Where a JSON value ends, and what JSON.parse would forget about it. The syntax is left to the parsers. */
export interface Extent {
  readonly start: number;
  /** Undefined if the value does not end within the bytes that were searched. */
  readonly end: number | undefined;
  readonly line: number;
  readonly lastLine: number;
  /** The line of each object and of each member, in the order written. */
  readonly lines: readonly number[];
  /** The start and the end of each number. */
  readonly numbers: readonly number[];
  readonly depth: number;
  readonly containers: number;
  readonly values: number;
}

export function measure(bytes: Buffer, start: number, limit: number, line: number): Extent {
  const lines: number[] = [];
  const numbers: number[] = [];
  let [lastLine, open, depth, containers, values] = [line, 0, 0, 0, 1];
  let end: number | undefined;
  let at = start;
  if (bytes[at] !== QUOTE && bytes[at] !== OPEN_OBJECT && bytes[at] !== OPEN_LIST) {
    for (at++; at < limit && !ENDS_WORD[bytes[at]]; ) at++;
    numbers.push(start, at);
    if (at < limit) end = at;
  }
  while (end === undefined && at < limit) {
    let code = bytes[at++];
    if (code === QUOTE) {
      for (code = 0; at < limit && (code = bytes[at++]) !== QUOTE && code !== NEWLINE; )
        if (code === BACKSLASH) at++;
      // No string holds a line break, so a parser can now say what is wrong.
      if (code === NEWLINE || (code === QUOTE && open === 0)) end = at;
    } else if (code === COLON) lines.push(lastLine);
    else if (code === COMMA) values++;
    else if (code === NEWLINE) lastLine++;
    else if (code === OPEN_OBJECT || code === OPEN_LIST) {
      if (code === OPEN_OBJECT) lines.push(lastLine);
      containers++;
      depth = Math.max(depth, ++open);
    } else if (code === CLOSE_OBJECT || code === CLOSE_LIST) {
      if (--open === 0) end = at;
    } else if (code === MINUS || (code >= 0x30 && code <= 0x39)) {
      numbers.push(at - 1);
      while (at < limit && IN_NUMBER[bytes[at]]) at++;
      numbers.push(at);
    }
  }
  return { start, end, line, lastLine, lines, numbers, depth, containers, values };
}
