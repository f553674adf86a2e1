// Redis stores bytes and programs want strings. UTF-8 becomes ordinary text, and each byte that is
// not UTF-8 becomes the lone surrogate U+DC00 + byte, which no UTF-8 can produce. Nothing is lost.
import { Buffer, isUtf8 } from 'node:buffer';
import { InputError } from './errors.js';

const STRAY_BASE = 0xdc00;
/** A replacement holds all its matches at once, at 40 times their size. */
const PIECE_BYTES = 16_384;
const TAIL = '[\\x80-\\xbf]';
const SEQUENCE_OR_STRAY = new RegExp(
  [
    `[\\xc2-\\xdf]${TAIL}`,
    `(?:\\xe0[\\xa0-\\xbf]|\\xed[\\x80-\\x9f]|[\\xe1-\\xec\\xee\\xef]${TAIL})${TAIL}`,
    `(?:\\xf0[\\x90-\\xbf]|\\xf4[\\x80-\\x8f]|[\\xf1-\\xf3]${TAIL})${TAIL}{2}`,
    '[\\x80-\\xff]',
  ].join('|'),
  'g',
);

/** Any bytes as a string that `toBytes` turns back into the same bytes. */
export function fromBytes(bytes: Uint8Array): string {
  return fromBytesAt(Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes), 0);
}

/** @internal */
export function fromBytesAt(buffer: Buffer, start: number): string {
  const text = buffer.toString(undefined, start);
  if (!text.includes('\ufffd') || isUtf8(buffer.subarray(start))) return text;
  const pieces: string[] = [];
  for (let end; start < buffer.length; start = end) {
    end = Math.min(start + PIECE_BYTES, buffer.length);
    // A sequence has at most three bytes after its first.
    for (const limit = end + 3; end < limit && (buffer[end] & 0xc0) === 0x80; ) end++;
    pieces.push(withStrays(buffer.toString('latin1', start, end)));
  }
  return pieces.join('');
}

function withStrays(bytes: string): string {
  return bytes.replace(SEQUENCE_OR_STRAY, (sequence) => {
    let point = sequence.charCodeAt(0);
    if (sequence.length === 1) return String.fromCharCode(STRAY_BASE + point);
    point &= 0x7f >> sequence.length;
    for (let i = 1; i < sequence.length; i++) point = (point << 6) | (sequence.charCodeAt(i) & 0x3f);
    return String.fromCodePoint(point);
  });
}

/** The bytes that a key, field name or value stands for. */
export function toBytes(text: string): Uint8Array {
  return toBuffer(text);
}

/** @internal */
export function toBuffer(text: string): Buffer {
  if (text.isWellFormed()) return Buffer.from(text);
  const bytes = Buffer.allocUnsafe(text.length * 3);
  let length = 0;
  for (let i = 0; i < text.length; i++) {
    const point = text.codePointAt(i) ?? 0;
    if (point < 0x80) bytes[length++] = point;
    else if (point >= STRAY_BASE + 0x80 && point <= STRAY_BASE + 0xff) bytes[length++] = point - STRAY_BASE;
    else if (point >= 0xd800 && point <= 0xdfff) throw new InputError('a string holds half a surrogate pair');
    else {
      length += bytes.write(String.fromCodePoint(point), length);
      if (point > 0xffff) i++;
    }
  }
  return bytes.subarray(0, length);
}

const NAME_TAG = 'base64:';

export function toBase64(text: string): string {
  return toBuffer(text).toString('base64');
}

export function fromBase64(encoded: string): string {
  const bytes = Buffer.from(encoded, 'base64');
  // Node skips what it cannot decode, which would store something the user never wrote.
  if (bytes.toString('base64').replace(/=+$/, '') !== encoded.replace(/={1,2}$/, '')) {
    throw new InputError('invalid base64');
  }
  return fromBytes(bytes);
}

/** A JSON member name must be a string, so bytes get a tag, and so does a name that looks tagged. */
export function toMemberName(name: string): string {
  return name.isWellFormed() && !name.startsWith(NAME_TAG) ? name : NAME_TAG + toBase64(name);
}

export function fromMemberName(name: string): string {
  return name.startsWith(NAME_TAG) ? fromBase64(name.slice(NAME_TAG.length)) : name;
}
