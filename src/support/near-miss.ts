/** The candidate that a user most likely meant by `name`, if any is close. */
export function nearMiss(name: string, candidates: Iterable<string>): string | undefined {
  const wanted = spellings(name);
  let typo: string | undefined;
  for (const candidate of candidates) {
    if (candidate === name) continue;
    const others = spellings(candidate);
    if (others[1] === wanted[1]) return candidate;
    // Ethernet1 is no misspelling of Ethernet0, so digits must agree.
    const isClose = wanted.some((text, i) => wanted[1].length > 3 && isWithinEdits(text, others[i], 1));
    if (isClose && digits(name) === digits(candidate)) typo ??= candidate;
  }
  return typo;
}

/** With and without the suffix that many tables have. */
function spellings(name: string): string[] {
  const whole = name.toUpperCase().replaceAll('-', '_');
  return [whole, whole.replace(/_TABLE$/, '')];
}

function digits(text: string): string {
  return text.replace(/\D/g, '');
}

/** Looser than `nearMiss`, because it only ever makes a suggestion. */
export function nearField(name: string, candidates: readonly string[]): string | undefined {
  const closest = (edits: number): string | undefined =>
    candidates.find((other) => isWithinEdits(name.toLowerCase(), other.toLowerCase(), edits));
  return closest(0) ?? (name.length > 2 ? closest(1) : undefined) ?? (name.length > 7 ? closest(2) : undefined);
}

/** An edit adds, drops or changes one character, or swaps two. */
function isWithinEdits(a: string, b: string, edits: number): boolean {
  if (edits === 0 || Math.abs(a.length - b.length) > edits) return a === b;
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const rest = (skipA: number, skipB: number): boolean =>
    isWithinEdits(a.slice(at + skipA), b.slice(at + skipB), edits - 1);
  return rest(1, 1) || rest(1, 0) || rest(0, 1) || (a[at] === b[at + 1] && a[at + 1] === b[at] && rest(2, 2));
}
