import { toBuffer } from './bytes.js';
import { obtain } from './collections.js';

/** Controls, line separators, marks that reorder text on screen, and bytes that are not UTF-8. */
const UNSAFE = '\\p{Cc}\\u2028\\u2029\\p{Bidi_Control}\\p{Surrogate}';
/** Begins with the named escapes, and learns the others. */
const escapes = new Map(Object.entries({ '\t': '\\t', '\n': '\\n', '\r': '\\r', '\\': '\\\\' }));

let patterns: { controls: RegExp; text: RegExp } | undefined;

function unsafe(): { controls: RegExp; text: RegExp } {
  return (patterns ??= {
    controls: new RegExp(`[${UNSAFE}]`, 'gu'),
    text: new RegExp(`[${UNSAFE}\\\\]`, 'gu'),
  });
}

function asByteEscapes(character: string): string {
  return obtain(escapes, character, () => toBuffer(character).toString('hex').replace(/../g, '\\x$&'));
}

/** A long text goes in slices, because `replace` holds all its matches at once. */
function escapeMatches(text: string, pattern: RegExp): string {
  if (text.length <= 65_536) return text.replace(pattern, asByteEscapes);
  return Array.from(text.matchAll(/.{1,16384}/gsu), ([slice]) => slice.replace(pattern, asByteEscapes)).join(
    '',
  );
}

/** Whether the text is printable ASCII without `"` or `\`, which every format can take as it is. */
export function isPlain(text: string): boolean {
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code < 0x20 || code > 0x7e || code === 0x22 || code === 0x5c) return false;
  }
  return true;
}

/** For a terminal or a TSV cell. `printf %b` turns it back into the exact bytes. */
export function escapeText(text: string): string {
  return isPlain(text) ? text : escapeMatches(text, unsafe().text);
}

/** For a message, whose own backslashes should stay as they are. */
export function escapeControls(text: string): string {
  return isPlain(text) ? text : escapeMatches(text, unsafe().controls);
}

/** JSON that is also safe on a terminal. */
export function quoteJson(value: string | object): string {
  return JSON.stringify(value).replace(
    unsafe().controls,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
