/**
 * What a store can vouch for. A filtered dump, a scrubbed bundle and a recording each know less than a database,
 * and what is unknown is not absent.
 */
export interface Knowledge {
  /** Whether a row that the store lacks does not exist. */
  isAbsent(redisKey: string): boolean;
  /** Whether a row that is partial, or that the store lacks, is known not to have a field. */
  lacks(redisKey: string, name: string): boolean;
  /** Whether a filter of fields made the row's table. */
  isFiltered(redisKey: string): boolean;
  /** Whether that filter has let this field through for some row. */
  shows(name: string): boolean;
  /** Whether the keys of the row's table were masked or dropped, because they are secrets. */
  hides(redisKey: string): boolean;
  /** A recording has lists without their `@`. */
  readonly isRecorded: boolean;
}

export const EVERYTHING: Knowledge = {
  isAbsent: () => true,
  lacks: () => false,
  isFiltered: () => false,
  shows: () => false,
  hides: () => false,
  isRecorded: false,
};
