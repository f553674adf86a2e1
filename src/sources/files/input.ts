import { obtain } from '../../support/collections.js';
import type { EditKind } from '../../model/edit.js';
import type { RowName } from '../../model/key.js';
import type { Row } from '../../model/row.js';

/** A row of a file. Formats that hold whole Redis keys put the key in `table`, and leave `key` empty. */
export interface InputRow extends RowName {
  readonly kind: EditKind;
  readonly fields: Row;
  readonly remove: readonly string[] | undefined;
  readonly ttlMs?: number;
  readonly type?: 'string';
  readonly partial?: true;
  readonly line: number;
}

/** Where a file says that its rows belong. */
export interface Origin {
  readonly db?: string;
  readonly namespace?: string;
  readonly host?: string;
}

export interface Section extends Origin {
  readonly rows: InputRow[];
  /** Tables that are named without rows: `{}` keeps a table's rows, and null drops them. */
  readonly bareTables: { readonly name: string; readonly drop: boolean }[];
}

export type InputFormat = 'tuples' | 'config' | 'multi-asic' | 'redis-dump' | 'flat' | 'swssconfig';

/** What a file holds, whatever its format. */
export class Input {
  readonly name: string;
  format: InputFormat = 'tuples';
  /** The names of what was left out, by the kind of thing that they are. */
  readonly skipped = new Map<string, string[]>();
  readonly #sections = new Map<string, Section>();
  #latest: Section | undefined;

  constructor(name: string) {
    this.name = name;
  }

  get sections(): Section[] {
    return [...this.#sections.values()];
  }

  section({ db, namespace, host }: Origin): Section {
    const latest = this.#latest;
    if (latest && latest.db === db && latest.namespace === namespace && latest.host === host) return latest;
    const make = (): Section => ({ db, namespace, host, rows: [], bareTables: [] });
    return (this.#latest = obtain(this.#sections, JSON.stringify([db, namespace, host]), make));
  }

  skip(kind: string, name: string): void {
    obtain(this.skipped, kind, () => []).push(name);
  }
}
