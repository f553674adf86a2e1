function byteSet(characters: string): Uint8Array {
  const set = new Uint8Array(256);
  for (const code of Buffer.from(characters)) set[code] = 1;
  return set;
}

const OPENS = byteSet('"[{');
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

/** The position after a string's closing quote, or 0. No string holds a line break, so that ends one too, for a parser to refuse. */
function stringEnd(bytes: Buffer, opening: number, limit: number): number {
  for (let at = opening + 1; at < limit; ) {
    const code = bytes[at++];
    if (code === 0x22 /* " */ || code === 0x0a) return at;
    if (code === 0x5c /* \ */) at++;
  }
  return 0;
}

export function measure(bytes: Buffer, start: number, limit: number, line: number): Extent {
  const lines: number[] = [];
  const numbers: number[] = [];
  let lastLine = line;
  let open = 0;
  let depth = 0;
  let containers = 0;
  let values = 1;
  let end = 0;
  let at = start;
  if (!OPENS[bytes[at]]) {
    for (at++; at < limit && !ENDS_WORD[bytes[at]]; ) at++;
    numbers.push(start, at);
    if (at < limit) end = at;
  }
  while (end === 0 && at < limit) {
    const code = bytes[at++];
    if (code === 0x20) continue;
    if (code === 0x22 /* " */) {
      at = stringEnd(bytes, at - 1, limit);
      if (at === 0) break;
      if (open === 0 || bytes[at - 1] === 0x0a) end = at;
    } else if (code === 0x3a /* : */) lines.push(lastLine);
    else if (code === 0x2c /* , */) values++;
    else if (code === 0x0a) lastLine++;
    else if (code === 0x7b /* { */ || code === 0x5b /* [ */) {
      if (code === 0x7b) lines.push(lastLine);
      containers++;
      depth = Math.max(depth, ++open);
    } else if (code === 0x7d /* } */ || code === 0x5d /* ] */) {
      if (--open === 0) end = at;
    } else if (code === 0x2d /* - */ || (code >= 0x30 && code <= 0x39)) {
      numbers.push(at - 1);
      while (at < limit && IN_NUMBER[bytes[at]]) at++;
      numbers.push(at);
    }
  }
  return { start, end: end || undefined, line, lastLine, lines, numbers, depth, containers, values };
}
