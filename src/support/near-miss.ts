/** The candidate that a user most likely meant by `name`, if any is close. */
export function nearMiss(name: string, candidates: Iterable<string>): string | undefined {
  const wanted = essence(name);
  let typo: string | undefined;
  for (const candidate of candidates) {
    if (candidate === name) continue;
    const other = essence(candidate);
    if (other === wanted) return candidate;
    // Ethernet1 is no misspelling of Ethernet0, so digits must agree.
    if (wanted.length > 3 && isOneEditAway(wanted, other) && digits(wanted) === digits(other))
      typo ??= candidate;
  }
  return typo;
}

function essence(name: string): string {
  return name
    .toUpperCase()
    .replaceAll('-', '_')
    .replace(/_TABLE$/, '');
}

function digits(text: string): string {
  return text.replace(/\D/g, '');
}

/** One character added, dropped or changed, or two swapped. */
function isOneEditAway(a: string, b: string): boolean {
  if (Math.abs(a.length - b.length) > 1) return false;
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const rest = (skipA: number, skipB: number): boolean => a.slice(at + skipA) === b.slice(at + skipB);
  return rest(1, 1) || rest(1, 0) || rest(0, 1) || (a[at] === b[at + 1] && a[at + 1] === b[at] && rest(2, 2));
}
