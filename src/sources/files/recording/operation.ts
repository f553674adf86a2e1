import type { Marker } from '../../../model/change.js';
import type { Row } from '../../../model/row.js';
import type { SavedChange } from '../../../model/tuple/read.js';
import type { Timed } from './stamp.js';

/** What one recorded line asks of one row. */
export interface Request {
  readonly db: string;
  /** A string of its own, and no slice of the input. */
  readonly redisKey: string;
  /** `merge` holds only the fields that were sent. */
  readonly kind: 'merge' | 'replace' | 'delete';
  readonly fields: Row;
}

export interface Operation extends Required<Timed> {
  readonly request: Request;
  readonly namespace: string | undefined;
  readonly line: number;
  readonly error?: string;
  /** The same request, handed out as a success before its failure came down the pipe. */
  readonly undoes?: Operation;
  /** It was handed out before the line that follows it. */
  mayFail?: true;
  /** Set by the replay for a request that may yet fail. */
  undo?: () => void;
}

/** orchagent has started, and begins these databases anew. */
export interface Restart extends Required<Timed> {
  readonly restarted: readonly string[];
  readonly namespace: string | undefined;
  /** The file and the line. */
  readonly place: string;
}

/** What recordings and saved tuples are made of. */
export type Entry = Operation | Restart | SavedChange | Marker;
export type Timeline = AsyncIterable<readonly Entry[]>;
