import { groupBy } from '../support/collections.js';
import { InputError } from '../support/errors.js';
import { escapeGlob, type Glob, GlobSet, splitList } from '../support/glob.js';
import { disjoint, enclosing, globOf, joinRuns, type KeyPattern, patternOfRuns } from './key-pattern.js';
import { isStagingKey, parseRowNames, splitKey } from './key.js';
import { OID_START } from './oid.js';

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

/** A selection as `diff` and `load` take it. */
export interface TableChoice extends Pick<Selection, 'match' | 'exclude'> {
  /** Globs for the tables. */
  readonly tables?: readonly string[];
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

/** How a selector reaches rows whose key is an OID, by the OID's name. */
export interface KeyNames {
  /** The other spellings of a key. It is asked each time, so its answer may change. */
  aliasesOf(key: string): readonly string[];
  /** Every Redis key that an alias can select, if they are known. */
  readonly redisKeys?: readonly string[];
}

function patternsOf(table: Glob, key: Glob, separator: string): KeyPattern[] {
  const withKey = patternOfRuns(joinRuns(table.runs, separator, key.runs));
  if (!key.matches('')) return [withKey];
  // A hash with no separator has the key ''.
  if (key.isLiteral) return [patternOfRuns(table.runs)];
  return table.isLiteral ? [withKey, patternOfRuns(table.runs)] : [patternOfRuns([...table.runs, ''])];
}

function textsOf(lists: readonly (readonly Glob[])[]): string[][] {
  return lists
    .map((globs) => globs.map(({ longestRun }) => longestRun))
    .filter((texts) => texts.length > 0 && !texts.includes(''));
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

/** Which rows of one database a selection means. The server only ever sees simple forms of it. */
export class Selector {
  /** The selection in parts that mean the same under another separator. */
  readonly portable: readonly Selection[];
  readonly #clauses: readonly Clause[];
  readonly #match: GlobSet | undefined;
  readonly #excluded: GlobSet | undefined;
  readonly #separator: string;
  readonly #patterns: readonly KeyPattern[];
  readonly #names: KeyNames | undefined;
  readonly #wantsStaging: boolean;
  readonly #namedExactly: ReadonlySet<string>;

  constructor(selection: Selection, separator: string, names?: KeyNames) {
    this.#names = names;
    const { match, exclude } = selection;
    this.#clauses = clausesOf(selection, separator);
    const patterns = ({ globs }: GlobSet): string[] => globs.map(({ pattern }) => pattern);
    const wasPasted = typeof selection.tables === 'string' && selection.tables.includes(separator);
    this.portable = wasPasted
      ? this.#clauses.map(({ tables, keys }) => ({
          ...selection,
          tables: patterns(tables),
          keys: patterns(keys),
        }))
      : [selection];
    this.#match = match?.length ? new GlobSet(match) : undefined;
    this.#excluded = exclude?.length ? new GlobSet(exclude) : undefined;
    this.#separator = separator;
    const own = this.#clauses.flatMap(({ tables, keys }) =>
      tables.globs.flatMap((table) => keys.globs.flatMap((key) => patternsOf(table, key, separator))),
    );
    const byName = !names
      ? []
      : (names.redisKeys?.map((redisKey) => [redisKey]) ??
        this.tableGlobs.map(({ runs }) => [...runs, OID_START, '']));
    const matched = this.#match?.globs.map(({ runs }) => patternOfRuns(runs));
    const matchIsNarrower =
      matched && (own.some((pattern) => globOf(pattern) === '*') || matched.every(({ open }) => !open));
    this.#patterns = matchIsNarrower ? matched : [...own, ...byName.map(patternOfRuns)];
    this.#wantsStaging = this.#patterns.some(({ start }) => start.startsWith('_'));
    const wholeTables = this.#clauses.flatMap(({ tables, keys }) =>
      keys.matches('') ? tables.globs.filter(({ isLiteral }) => isLiteral).map(({ prefix }) => prefix) : [],
    );
    const exact = [...own, ...(matched ?? [])].filter(({ open }) => !open).map(({ start }) => start);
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
    for (const { tables, keys } of this.#clauses) {
      if (!tables.matches(table)) continue;
      if (keys.matches(key) || this.#names?.aliasesOf(key).some((alias) => keys.matches(alias))) return true;
    }
    return false;
  }

  /** The names by which a key is selected too. */
  aliasesOf(key: string): readonly string[] {
    return this.#names?.aliasesOf(key) ?? [];
  }

  get tableGlobs(): Glob[] {
    return this.#clauses.flatMap(({ tables }) => tables.globs);
  }

  get keyGlobs(): Glob[] {
    return this.#clauses.flatMap(({ keys }) => keys.globs);
  }

  /** Lists of texts, the likely rarest first. Each selected key, or its alias, holds one text of every list. */
  get requiredKeyTexts(): string[][] {
    return textsOf([this.#match?.globs ?? [], this.keyGlobs]);
  }

  /** The same for whole Redis keys. */
  get requiredTexts(): string[][] {
    return [...this.requiredKeyTexts, ...textsOf([this.tableGlobs])];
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
    if (this.#patterns.some(({ open }) => open)) return undefined;
    return [...new Set(this.#patterns.map(({ start }) => start))];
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
    return globOf(enclosing(this.#patterns));
  }

  /** A few patterns that do not overlap, because an overlap repeats events. */
  get eventPatterns(): string[] {
    const byTable = (): KeyPattern[] =>
      Array.from(
        groupBy(this.#patterns, ({ start }) =>
          splitKey(start, this.#separator).table.replace(this.#separator, ''),
        ).values(),
        enclosing,
      );
    return (
      disjoint(this.#patterns, MAX_PATTERNS) ??
      disjoint(byTable(), MAX_PATTERNS) ?? [enclosing(this.#patterns)]
    ).map(globOf);
  }
}
