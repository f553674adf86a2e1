import type { StreamItem } from '../model/change.js';
import type { DatabaseRef } from '../model/database-ref.js';
import type { Style } from './style.js';

export const FORMAT_NAMES = ['jsonl', 'pretty', 'table', 'tsv', 'config', 'redis-dump'] as const;
export type FormatName = (typeof FORMAT_NAMES)[number];

export function isForPeople(format: FormatName): boolean {
  return format === 'pretty' || format === 'table';
}

/** Whether `load` reads it. */
export function isLoadable(format: FormatName): boolean {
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
  /** The namespaces of a multi-ASIC config file. */
  readonly namespaces?: readonly DatabaseRef[];
}
