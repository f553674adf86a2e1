import type { Change, Marker, Timed } from '../../../model/change.js';
import type { Edit } from '../../../model/edit.js';
import type { Row } from '../../../model/row.js';
import type { SavedChange } from '../../../model/tuple/read.js';

/** What one recorded line asks of one row. */
export interface RowRequest {
  readonly db: string;
  /** A string of its own, and no slice of the input. */
  readonly redisKey: string;
  /** `merge` holds only the fields that were sent. */
  readonly kind: 'merge' | 'replace' | 'delete';
  readonly fields: Row;
  /** Whether a row that it begins lacks fields, if the line itself shows that. */
  readonly isPartial?: boolean;
  /** It is no write, and is kept only because it failed. */
  readonly asked?: Change['request'];
}

interface Recorded extends Required<Timed> {
  readonly namespace: string | undefined;
}

export interface Operation extends Recorded {
  readonly request: RowRequest;
  readonly error?: string;
  /** The name of an input whose order is in doubt, because this is older than its first line. */
  readonly predates?: string;
  /** It was handed out before the line that could say that it failed. */
  mayFail?: true;
  /** For such a request, the replay notes the row that it met. */
  before?: Edit;
}

/** The failure of operations that have been handed out as successes. */
export interface LateFailure extends Recorded {
  readonly operations: readonly Operation[];
  readonly errors: readonly (string | undefined)[];
}

/** orchagent has started, and begins these databases anew. */
export interface Restart extends Recorded {
  readonly restarted: readonly string[];
  readonly file: string;
}

/** syncd deletes the learnt addresses that have these. A null OID stands for any. */
export interface FdbFlush {
  readonly flushes: {
    readonly db: string;
    readonly vlan: string;
    readonly port: string;
    readonly type: string;
  };
}

/** The switch's answer to a question about its own objects. */
export interface SwitchFacts {
  readonly facts: Row;
}

export type RecordedEntry = Operation | LateFailure | Restart | ((FdbFlush | SwitchFacts) & Recorded);

/** What recordings and saved tuples are made of. */
export type Entry = RecordedEntry | SavedChange | Marker;

export type Timeline = AsyncIterable<readonly Entry[]>;
