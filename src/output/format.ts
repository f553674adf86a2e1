import type { StreamItem } from '../model/change.js';
import type { DatabaseRef } from '../model/database-ref.js';
import type { Style } from './style.js';

export const FORMAT_NAMES = ['jsonl', 'pretty', 'table', 'tsv', 'config', 'redis-dump', 'keys'] as const;
export type FormatName = (typeof FORMAT_NAMES)[number];

/** `values` has no name under `-o`: `--value` chooses it. */
export type AnyFormat = FormatName | 'values';

export function isForPeople(format: AnyFormat): boolean {
  return format === 'pretty' || format === 'table';
}

/** Bare text for a script, which a person may just as well ask for. */
export function isBare(format: AnyFormat): boolean {
  return format === 'keys' || format === 'values';
}

/** Whether `load` reads it. */
export function isLoadable(format: AnyFormat): boolean {
  return format === 'jsonl' || format === 'config' || format === 'redis-dump';
}

/** Turns tuples into text. */
export interface Format {
  /** The text that can be written now. */
  add(items: readonly StreamItem[]): string;
  /** The rest, in pieces. */
  end?(): Iterable<string>;
}

export interface FormatOptions {
  readonly raw: boolean;
  readonly style: Style;
  /** The terminal's width, if there is one. */
  readonly columns: number | undefined;
  /** Name the database on each row, because there are several. */
  readonly labelled: boolean;
  /** The rows are changes, not a listing. */
  readonly showsChanges: boolean;
  readonly isTerminal?: boolean;
  /** The globs that chose the fields, in the order to show them. For `values`, the fields' names. */
  readonly fields?: readonly string[];
  /** The user left fields out, and needs no reminder that the rows are partial. */
  readonly isFiltered?: boolean;
  /** The rows may be of several tables, so `keys` gives whole Redis keys. */
  readonly spansTables?: (separator: string) => boolean;
  /** Tables that a person would only have to read past. `pretty` says so once, in their place. */
  readonly skippedTables?: readonly string[];
  /** The namespaces of a multi-ASIC config file. */
  readonly namespaces?: readonly DatabaseRef[];
}
