// Output that was cut short ends in an unterminated piece of JSON, so that no reader takes it for whole.
// It has no line break, so that `wc -l` and `while read` see no extra row.

const OPENING = '{"incomplete":"';
/** A reader looks this far back from the end. */
export const MAX_FRAGMENT_BYTES = 4096;

/** It has no words, which a script could take for data. */
export const FRAGMENT = `${OPENING}...`;

export function endsInFragment(text: string): boolean {
  const tail = text.slice(-MAX_FRAGMENT_BYTES).trimEnd();
  const at = tail.lastIndexOf(OPENING);
  return at >= 0 && !/["\n]/.test(tail.slice(at + OPENING.length));
}
