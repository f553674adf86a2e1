import { groupBy } from '../support/collections.js';
import { InputError } from '../support/errors.js';
import { escapeGlob, type Glob, GlobSet, splitList } from '../support/glob.js';
import { isStagingKey, joinKey, parseRowNames, splitKey } from './key.js';

/** Every subscribed pattern slows every write on the server, so more than this many become one. */
const MAX_PATTERNS = 8;

/** Which rows are meant, in a user's words. Every part is a Redis glob, and a row must meet all that are given. */
export interface Selection {
  /** Globs. One string may also be a comma list, or a whole Redis key, and `keys` are then whole keys too. */
  readonly tables?: string | readonly string[];
  readonly keys?: readonly string[];
  /** Whole Redis keys, as `redis-cli keys` takes them. One must match. */
  readonly match?: readonly string[];
  /** Tables to leave out. */
  readonly exclude?: readonly string[];
}

/** A row that was asked for by a key with no wildcard. Any table that the glob matches may hold it. */
export interface NamedRow {
  readonly table: Glob;
  readonly key: string;
}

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

function clausesOf({ tables = '*', keys = [] }: Selection, separator: string): Clause[] {
  if (typeof tables !== 'string' || !tables.includes(separator)) {
    const globs = typeof tables === 'string' ? splitList(tables) : tables;
    if (globs.length === 0) throw new InputError('name at least one table');
    return [{ tables: new GlobSet(globs), keys: new GlobSet(keys.length > 0 ? keys : ['*']) }];
  }
  const pasted = groupBy(parseRowNames(tables, keys, separator), ({ table }) => table);
  return Array.from(pasted, ([table, names]) => ({
    tables: new GlobSet(splitList(table)),
    keys: new GlobSet(names.map(({ key }) => key)),
  }));
}

/** Which rows of one database a selection means. The server only ever sees prefixes of it. */
export class Selector {
  /** The selection in a form that means the same under another separator. */
  readonly portable: Selection;
  readonly #clauses: readonly Clause[];
  readonly #match: GlobSet | undefined;
  readonly #excluded: GlobSet | undefined;
  readonly #separator: string;
  readonly #ranges: readonly Range[];
  readonly #wantsStaging: boolean;
  readonly #namedExactly: ReadonlySet<string>;

  constructor(selection: Selection, separator: string) {
    const { match, exclude } = selection;
    this.#clauses = clausesOf(selection, separator);
    const [{ tables, keys }] = this.#clauses;
    const patterns = ({ globs }: GlobSet): string[] => globs.map(({ pattern }) => pattern);
    const wasPasted = typeof selection.tables === 'string' && selection.tables.includes(separator);
    this.portable = wasPasted ? { ...selection, tables: patterns(tables), keys: patterns(keys) } : selection;
    this.#match = match?.length ? new GlobSet(match) : undefined;
    this.#excluded = exclude?.length ? new GlobSet(exclude) : undefined;
    this.#separator = separator;
    const ranges = this.#clauses.flatMap(({ tables, keys }) =>
      tables.globs.flatMap((table) => keys.globs.map((key) => rangeOf(table, key, separator))),
    );
    const matched = this.#match?.globs.map(({ prefix, isLiteral }) => ({ start: prefix, open: !isLiteral }));
    this.#ranges = matched && ranges.some(({ start }) => start === '') ? matched : ranges;
    this.#wantsStaging = this.#ranges.some(({ start }) => start.startsWith('_'));
    const wholeTables = this.#clauses.flatMap(({ tables, keys }) =>
      keys.matches('') ? tables.globs.filter(({ isLiteral }) => isLiteral).map(({ prefix }) => prefix) : [],
    );
    const exact = [...ranges, ...(matched ?? [])].filter(({ open }) => !open).map(({ start }) => start);
    this.#namedExactly = new Set([...wholeTables, ...exact]);
  }

  static ofTables(names: Iterable<string>, separator: string): Selector {
    return new Selector({ tables: Array.from(names, escapeGlob) }, separator);
  }

  matches(redisKey: string): boolean {
    if (!this.#wantsStaging && isStagingKey(redisKey, this.#separator)) return false;
    if (this.#match && !this.#match.matches(redisKey)) return false;
    const { table, key } = splitKey(redisKey, this.#separator);
    if (this.#excluded?.matches(table)) return false;
    for (const { tables, keys } of this.#clauses) if (tables.matches(table) && keys.matches(key)) return true;
    return false;
  }

  get tableGlobs(): Glob[] {
    return this.#clauses.flatMap(({ tables }) => tables.globs);
  }

  get keyGlobs(): Glob[] {
    return this.#clauses.flatMap(({ keys }) => keys.globs);
  }

  /** Whether rows of this table can be selected at all. */
  coversTable(table: string): boolean {
    if (this.#excluded?.matches(table)) return false;
    const start = table + this.#separator;
    const reaches = ({ prefix }: Glob): boolean => start.startsWith(prefix) || prefix.startsWith(start);
    return (
      this.#clauses.some(({ tables }) => tables.matches(table)) && (this.#match?.globs.some(reaches) ?? true)
    );
  }

  /** Whether the user spelled this Redis key out. It then counts even if it is no hash. */
  namesExactly(redisKey: string): boolean {
    return this.#namedExactly.has(redisKey);
  }

  /** The Redis keys, when all of them are named and no scan is needed. */
  get exactKeys(): string[] | undefined {
    if (this.#ranges.some(({ open }) => open)) return undefined;
    return [...new Set(this.#ranges.map(({ start }) => start))];
  }

  /** A user expects a row for each of these. */
  get namedRows(): NamedRow[] {
    return this.#clauses.flatMap(({ tables, keys }) =>
      tables.globs
        .filter(({ isLiteral, prefix }) => !(isLiteral && this.#excluded?.matches(prefix)))
        .flatMap((table) =>
          keys.globs.filter((key) => key.isLiteral).map((key) => ({ table, key: key.prefix })),
        ),
    );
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
