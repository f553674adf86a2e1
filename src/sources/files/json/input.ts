import { BUILT_IN_CATALOG, DEFAULT_DATABASE, findDatabase } from '../../../model/catalog.js';
import type { Edit } from '../../../model/edit.js';
import { toMap, unpackRow } from '../../../model/row.js';
import type { Origin, SavedChange } from '../../../model/tuple/read.js';
import { obtain } from '../../../support/collections.js';
import type { OtherKey } from '../../../swss/held-store.js';

/** A row of a file. Its key is joined with the likeliest separator, so that a million rows need not be copied. */
export interface InputRow extends Edit {
  /** The length of the table's name, or of the Redis key if the file gave it whole. */
  readonly splitAt: number;
  /** Absent for a row that many lines of a recording add up to. */
  readonly line?: number;
}

/** As `joinKey`, but `+` would keep the three parts in memory too. */
export function flatKey(table: string, key: string, separator: string): string {
  return key === '' ? table : [table, key].join(separator);
}

/** A SET replaces its row. A partial one merges, and takes away only the fields that it has lost. */
export function rowOfChange(saved: Omit<SavedChange, 'line'> & { line?: number }, separator: string): InputRow {
  const { table, key, row, prev, remove, type, partial, line } = saved;
  const redisKey = flatKey(table, key, separator);
  const splitAt = table.length;
  const kind = row === undefined ? 'delete' : 'replace';
  const fields = row ?? [];
  if (type) return { kind, redisKey, fields, type, splitAt, line };
  // A recording has lists without their `@`.
  const style = saved.recordedTime ? 'keep-lists' : undefined;
  if (kind === 'delete' || !partial)
    return style ? { kind, redisKey, fields, style, splitAt, line } : { kind, redisKey, fields, splitAt, line };
  const given = toMap(unpackRow(fields));
  const lost = [...(remove ?? []), ...toMap(unpackRow(prev ?? [])).keys()].filter((name) => !given.has(name));
  return {
    kind: 'merge',
    redisKey,
    fields,
    remove: lost.length > 0 ? lost : undefined,
    partial,
    style,
    splitAt,
    line,
  };
}

/** The row for a database whose separator is `to`. */
export function rejoined(row: InputRow, from: string, to: string): InputRow {
  const { redisKey, splitAt } = row;
  if (from === to || splitAt === redisKey.length) return row;
  return { ...row, redisKey: flatKey(redisKey.slice(0, splitAt), redisKey.slice(splitAt + from.length), to) };
}

export interface Section extends Origin {
  readonly input: Input;
  /** What the keys of `rows` are joined with. */
  readonly separator: string;
  readonly rows: InputRow[];
  /** Tables that are named without rows: `{}` keeps a table's rows, and null drops them. */
  readonly bareTables: { readonly name: string; readonly drop: boolean }[];
  /** The keys of a redis-dump that are not hashes. */
  readonly others: Map<string, OtherKey>;
  /** The rows that a log has lost sight of or whose tuples were skipped, each with the length of `rows` at that time. */
  readonly letGo: Map<string, number>;
}

export type InputFormat =
  'tuples' | 'config' | 'multi-asic' | 'redis-dump' | 'flat' | 'swssconfig' | 'recording';

export const LOWER_CASE_NAME = 'lower-case top-level name';

/** What a file holds, whatever its format. */
export class Input {
  readonly name: string;
  /** Where the file's name says that it belongs. */
  readonly named: Origin;
  format: InputFormat = 'tuples';
  /** Where rows belong that name no place. */
  fallback: Origin = {};
  isOfBundle = false;
  /** It is a bundle's dump or has a mask, so it may lack the rows whose keys are secrets. */
  isScrubbed = false;
  /** Whether its tuples tell of changes, and whether of the rows that a watch began with. */
  hasChanges = false;
  hasListing = false;
  /** Whether nothing can have been cut from its end unnoticed. */
  endsWhole = false;
  /** The names of what was left out, by the kind of thing that they are. */
  readonly skipped = new Map<string, string[]>();
  readonly #sections = new Map<string, Section>();
  #latest: Section | undefined;

  constructor(name: string, named: Origin = {}) {
    this.name = name;
    this.named = named;
  }

  get sections(): Section[] {
    return [...this.#sections.values()];
  }

  /** Whether its rows are under whole Redis keys, with nothing in the file to say of which database. */
  get hasWholeKeys(): boolean {
    return this.format === 'flat' || this.format === 'redis-dump';
  }

  section({ db, namespace, host }: Origin): Section {
    const latest = this.#latest;
    if (latest && latest.db === db && latest.namespace === namespace && latest.host === host) return latest;
    const make = (): Section => ({
      input: this,
      db,
      namespace,
      host,
      separator: findDatabase(BUILT_IN_CATALOG, db ?? this.named.db ?? DEFAULT_DATABASE)?.separator ?? ':',
      rows: [],
      bareTables: [],
      others: new Map(),
      letGo: new Map(),
    });
    return (this.#latest = obtain(this.#sections, JSON.stringify([db, namespace, host]), make));
  }

  skips(table: string): boolean {
    return this.skipped.get(LOWER_CASE_NAME)?.includes(table) ?? false;
  }

  skip(kind: string, name: string): void {
    obtain(this.skipped, kind, () => []).push(name);
  }
}
