// The globs that a server is given. They take linear time even on old servers, where `*a*a*a*b` would hang.
import { longestOf } from '../support/collections.js';
import { escapeGlob, Glob } from '../support/glob.js';

/** One Redis key, or with `open`, every key of the form `start*end` or `start*middle*`. */
export interface KeyPattern {
  readonly start: string;
  readonly open: boolean;
  readonly middle: string;
  readonly end: string;
}

/** The narrowest pattern for keys that hold these runs of text with anything between them. */
export function patternOfRuns(runs: readonly string[]): KeyPattern {
  const open = runs.length > 1;
  const end = open ? runs[runs.length - 1] : '';

  return { start: runs[0], open, middle: end === '' ? longestOf(runs.slice(1, -1)) : '', end };
}

/** The runs of one glob followed by those of another. */
export function joinRuns(first: readonly string[], between: string, second: readonly string[]): string[] {
  return [...first.slice(0, -1), first[first.length - 1] + between + second[0], ...second.slice(1)];
}

export function globOf({ start, open, middle, end }: KeyPattern): string {
  return (
    escapeGlob(start) + (open ? '*' : '') + (middle === '' ? '' : `${escapeGlob(middle)}*`) + escapeGlob(end)
  );
}

/** One pattern that covers them all. */
export function enclosing(patterns: readonly KeyPattern[]): KeyPattern {
  if (patterns.length === 1) return patterns[0];
  const front = Array.from(patterns[0].start);
  for (const { start } of patterns) while (!start.startsWith(front.join(''))) front.pop();
  const start = front.join('');
  const ends = patterns.map((pattern) => (pattern.open ? pattern.end : pattern.start.slice(start.length)));
  const back = Array.from(ends[0]);
  for (const end of ends) while (!end.endsWith(back.join(''))) back.shift();
  const { middle } = patterns[0];
  const sharesMiddle = back.length === 0 && patterns.every((pattern) => pattern.middle === middle);
  return { start, open: true, middle: sharesMiddle ? middle : '', end: back.join('') };
}

function mayOverlap(a: KeyPattern, b: KeyPattern): boolean {
  if (!a.open) return new Glob(globOf(b)).matches(a.start);
  if (!b.open) return mayOverlap(b, a);
  return (
    (a.start.startsWith(b.start) || b.start.startsWith(a.start)) &&
    (a.end.endsWith(b.end) || b.end.endsWith(a.end))
  );
}

/** Patterns that cover the same keys and do not overlap, or undefined if that takes more than `limit`. */
export function disjoint(patterns: readonly KeyPattern[], limit: number): KeyPattern[] | undefined {
  const kept: KeyPattern[] = [];
  for (let pattern of patterns.toSorted(
    (a, b) => Number(b.open) - Number(a.open) || a.start.length - b.start.length,
  )) {
    for (let at; (at = kept.findIndex((other) => mayOverlap(other, pattern))) >= 0; ) {
      const [other] = kept.splice(at, 1);
      pattern = pattern.open ? enclosing([other, pattern]) : other;
    }
    if (kept.push(pattern) > limit) return undefined;
  }
  return kept;
}
