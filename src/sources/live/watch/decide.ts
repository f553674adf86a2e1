// What an event says about a key, and what to report once the key has been read. No state and no I/O.
import { looksSame, type Row } from '../../../model/row.js';

/** An event marked the key, not only a listing. */
export const EVENT = 1;
/** An event showed that the key was a row. */
export const WRITTEN = 2;
export const REMOVED = 4;
export const CAME_AND_WENT = 8;
/** The event came during a silent first listing, which may already have swallowed its effect. */
export const EARLY = 16;
/** The row was learned in silence and has never been reported. */
export const UNREPORTED = 32;

/** The marks of an event, or 0 if the key's content cannot have changed. */
export function marksOf(event: string, stringIsRow: boolean): number {
  switch (event) {
    case 'hset':
    case 'hincrby':
    case 'hincrbyfloat':
      return EVENT | WRITTEN;
    case 'set':
      return EVENT | (stringIsRow ? WRITTEN : REMOVED);
    case 'del':
    case 'expired':
    case 'evicted':
    case 'rename_from':
    case 'move_from':
      return EVENT | REMOVED;
    // Our own read of a missing key causes a keymiss, which would loop.
    case 'keymiss':
    case 'new':
    case 'expire':
    case 'persist':
      return 0;
    default:
      return event.endsWith('store') && event !== 'restore' ? EVENT | REMOVED : EVENT;
  }
}

/** `added` is a SET without `prev`, `changed` a SET with it, and `replaced` a DEL and then `added`. */
export type Decision = 'nothing' | 'added' | 'changed' | 'deleted' | 'replaced';

export interface DecisionOptions {
  readonly unchanged: boolean;
  readonly raw: boolean;
}

/** `known` is the row before the read, and `marks` tell what happened since. */
export function decide(
  known: Row | undefined,
  marks: number,
  row: Row | undefined,
  { unchanged, raw }: DecisionOptions,
): Decision {
  const wasRemoved = marks & REMOVED && (known || marks & (CAME_AND_WENT | EARLY));
  if (!row) return known || wasRemoved || marks & WRITTEN ? 'deleted' : 'nothing';
  if (wasRemoved) return 'replaced';
  if (!known) return 'added';
  if (!looksSame(known, row, raw)) return 'changed';
  if (marks & EARLY && marks & UNREPORTED) return 'added';
  return marks & EVENT && unchanged ? 'changed' : 'nothing';
}
