import { groupBy } from './collections.js';
import { escapeGlob, type Glob, GlobSet, splitList } from './glob.js';
import { isStagingKey, joinKey, parseRowNames, splitKey } from './key.js';

/** Every subscribed pattern slows every write on the server, so more than this many become one. */
const MAX_PATTERNS = 8;

interface Clause {
  readonly tables: GlobSet;
  readonly keys: GlobSet;
}

/** A Redis key, or with `open`, every key that starts with it. */
interface Range {
  readonly start: string;
  readonly open: boolean;
}

function rangeOf(table: Glob, key: Glob, separator: string): Range {
  if (!table.isLiteral) return { start: table.prefix, open: true };
  return { start: joinKey(table.prefix, key.prefix, separator), open: !key.isLiteral };
}

function patternOf({ start, open }: Range): string {
  return escapeGlob(start) + (open ? '*' : '');
}

function enclosing(ranges: readonly Range[]): Range {
  const shared = Array.from(ranges[0].start);
  for (const { start } of ranges) while (!start.startsWith(shared.join(''))) shared.pop();
  return { start: shared.join(''), open: true };
}

/** Which rows of one database a command is about. The server only ever sees prefixes of it. */
export class Selector {
  readonly #clauses: readonly Clause[];
  readonly #separator: string;
  readonly #ranges: readonly Range[];
  readonly #wantsStaging: boolean;

  private constructor(clauses: readonly Clause[], separator: string) {
    this.#clauses = clauses;
    this.#separator = separator;
    this.#ranges = clauses.flatMap(({ tables, keys }) =>
      tables.globs.flatMap((table) => keys.globs.map((key) => rangeOf(table, key, separator))),
    );
    this.#wantsStaging = this.#ranges.some(({ start }) => start.startsWith('_'));
  }

  static of(tableGlobs: readonly string[], keyGlobs: readonly string[], separator: string): Selector {
    const keys = new GlobSet(keyGlobs.length > 0 ? keyGlobs : ['*']);
    return new Selector([{ tables: new GlobSet(tableGlobs), keys }], separator);
  }

  static ofTables(names: Iterable<string>, separator: string): Selector {
    return Selector.of(Array.from(names, escapeGlob), [], separator);
  }

  /** From `[TABLES [KEY...]]`, or from Redis keys pasted whole. */
  static parse(args: readonly string[], separator: string): Selector {
    const [first = '*', ...rest] = args;
    if (!first.includes(separator)) return Selector.of(splitList(first), rest, separator);
    const pasted = groupBy(parseRowNames(first, rest, separator), ({ table }) => table);
    const clauses = Array.from(pasted, ([tables, names]) => ({
      tables: new GlobSet(splitList(tables)),
      keys: new GlobSet(names.map(({ key }) => key)),
    }));
    return new Selector(clauses, separator);
  }

  matches(redisKey: string): boolean {
    if (!this.#wantsStaging && isStagingKey(redisKey, this.#separator)) return false;
    const { table, key } = splitKey(redisKey, this.#separator);
    for (const { tables, keys } of this.#clauses) if (tables.matches(table) && keys.matches(key)) return true;
    return false;
  }

  /** The Redis keys, when all of them are named and no scan is needed. */
  get exactKeys(): string[] | undefined {
    if (this.#ranges.some(({ open }) => open)) return undefined;
    return [...new Set(this.#ranges.map(({ start }) => start))];
  }

  /** The keys that were named without a wildcard. A user expects a row for each. */
  get namedKeys(): string[] {
    const globs = this.#clauses.flatMap(({ keys }) => keys.globs);
    return [...new Set(globs.filter((key) => key.isLiteral).map((key) => key.prefix))];
  }

  /** One pattern, because each SCAN walks the whole database. */
  get scanPattern(): string {
    return patternOf(enclosing(this.#ranges));
  }

  /** A few patterns that do not overlap, because an overlap repeats events. */
  get eventPatterns(): string[] {
    const sorted = this.#ranges.toSorted((a, b) =>
      a.start === b.start ? Number(b.open) - Number(a.open) : a.start < b.start ? -1 : 1,
    );
    const kept: Range[] = [];
    for (const range of sorted) {
      const last = kept.at(-1);
      if (!last || !(last.open ? range.start.startsWith(last.start) : range.start === last.start))
        kept.push(range);
    }
    return (kept.length > MAX_PATTERNS ? [enclosing(kept)] : kept).map(patternOf);
  }
}
