import type { Edit } from '../../model/edit.js';
import { joinKey, type RowName } from '../../model/key.js';
import { packRow, toMap } from '../../model/row.js';
import type { Origin, SavedChange } from '../../model/tuple/read.js';
import { obtain } from '../../support/collections.js';
import type { OtherKey } from '../../swss/held-store.js';

/** A row of a file. Formats that hold whole Redis keys put the key in `table`, and leave `key` empty. */
export interface InputRow extends RowName, Omit<Edit, 'redisKey' | 'style'> {
  /** Absent for a row that many lines of a recording add up to. */
  readonly line?: number;
}

/** A SET replaces its row. A partial one merges, and takes away only the fields that it has lost. */
export function rowOfChange({ table, key, row, prev, remove, type, partial, line }: SavedChange): InputRow {
  const fields = packRow(row ?? []);
  if (type) return { table, key, kind: row ? 'replace' : 'delete', fields, type, line };
  if (!row || !partial) return { table, key, kind: row ? 'replace' : 'delete', fields, line };
  const given = toMap(row);
  const lost = [...(remove ?? []), ...toMap(prev ?? []).keys()].filter((name) => !given.has(name));
  return { table, key, kind: 'merge', fields, remove: lost.length > 0 ? lost : undefined, partial, line };
}

export function editOf(row: InputRow, separator: string): Edit {
  const { kind, fields, remove, ttlMs, type, partial } = row;
  const redisKey = joinKey(row.table, row.key, separator);
  if (remove || type || partial) return { kind, redisKey, fields, remove, ttlMs, type, partial };
  return ttlMs === undefined ? { kind, redisKey, fields } : { kind, redisKey, fields, ttlMs };
}

export interface Section extends Origin {
  readonly rows: InputRow[];
  /** Tables that are named without rows: `{}` keeps a table's rows, and null drops them. */
  readonly bareTables: { readonly name: string; readonly drop: boolean }[];
  /** The keys of a redis-dump that are not hashes. */
  readonly others: Map<string, OtherKey>;
}

export type InputFormat =
  'tuples' | 'config' | 'multi-asic' | 'redis-dump' | 'flat' | 'swssconfig' | 'bundle' | 'recording';

/** What a file holds, whatever its format. */
export class Input {
  readonly name: string;
  /** Where the file's name says that it belongs. */
  readonly named: Origin;
  format: InputFormat = 'tuples';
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
    const make = (): Section => ({ db, namespace, host, rows: [], bareTables: [], others: new Map() });
    return (this.#latest = obtain(this.#sections, JSON.stringify([db, namespace, host]), make));
  }

  skip(kind: string, name: string): void {
    obtain(this.skipped, kind, () => []).push(name);
  }
}
