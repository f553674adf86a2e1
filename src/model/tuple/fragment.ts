// Output that was cut short ends in an unterminated piece of JSON, so that no reader takes it for whole.
// It has no line break, so that `wc -l` and `while read` see no extra row.

const OPENING = '{"incomplete":"';
/** A reader looks this far back from the end. */
export const MAX_FRAGMENT_BYTES = 4096;

export function fragment(cause: string): string {
  return OPENING + cause.replaceAll('"', "'").replace(/[^ !#-[\]-~]/g, '?');
}

/** The cause, if the text ends in a fragment. */
export function fragmentCause(text: string): string | undefined {
  const tail = text.slice(-MAX_FRAGMENT_BYTES).trimEnd();
  const at = tail.lastIndexOf(OPENING);
  const cause = tail.slice(at + OPENING.length);
  return at < 0 || /["\n]/.test(cause) ? undefined : cause;
}
