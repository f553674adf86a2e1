import type { Edit } from '../../model/edit.js';
import type { Row } from '../../model/row.js';
import type { Selector } from '../../model/selector.js';
import { reworded, ServerError } from '../../support/errors.js';

/** `table` writes the row itself. `producer` stages it for a consumer, such as orchagent. */
export type Via = 'table' | 'producer';

export type Effect = 'created' | 'changed' | 'deleted' | 'unchanged';

/** What one edit did, or would do. */
export interface Outcome {
  readonly edit: Edit;
  readonly effect: Effect;
  readonly existed: boolean;
  /** The row before. A commit gives it only `withRows`, and only if the edit had an effect. */
  readonly before: Row | undefined;
  /** The row is huge, so `before` holds only the fields that the edit touches. */
  readonly partial?: true;
  /** The producer protocol cannot remove a field, so the consumer deletes the row and builds it again. */
  readonly rebuilt?: true;
}

/** How the edits of one write travel. */
export interface Delivery {
  readonly producerTables: ReadonlySet<string>;
  /** Send to the consumer even if the table looks right: it may have missed the write. */
  readonly always: boolean;
  /** Count the placeholder as a field. */
  readonly raw: boolean;
}

export interface CommitOptions extends Delivery {
  /** All in one step, which holds the server for as long as it takes. Otherwise in short steps. */
  readonly atomic: boolean;
  /** How many fields the widest of the stored rows are known to have. */
  readonly wideRows?: ReadonlyMap<string, number>;
  readonly withRows: boolean;
  /** Stops between steps. */
  readonly signal?: AbortSignal;
}

/** A write that was stopped. The message says which rows were written. */
export class WriteInterrupted extends Error {
  override readonly name = 'AbortError';
}

/** A row as the edits of a preview would leave it. */
export interface ForeseenRow {
  take(edit: Edit, delivery: Delivery): Outcome;
}

/** By Redis key. A preview that may meet a row twice keeps its rows here, and a later one can go on from them. */
export type Foresight = Map<string, ForeseenRow>;

export interface StoreWriter {
  /** Those of `tables` that take the producer protocol. Refuses a write that would not reach its daemon. */
  producerTables(tables: readonly string[], via: Via | undefined): Promise<Set<string>>;
  /** The Redis keys of the selected rows that a consumer has yet to take. */
  stagedKeys(selector: Selector): Promise<string[]>;
  /** Reads the rows, checks their types and works out each effect, in order. Writes nothing. */
  preview(edits: readonly Edit[], delivery: Delivery, foresight?: Foresight): AsyncIterable<Outcome[]>;
  /** Writes in order, once. Each row is judged as it is written. An error says exactly what went in. */
  commit(edits: readonly Edit[], options: CommitOptions): AsyncIterable<Outcome[]>;
}

/** Runs the part of a write that comes before the first byte is changed. */
export async function beforeWriting<T>(step: () => Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    throw error instanceof ServerError ? reworded(error, (text) => `${text}; nothing was written`) : error;
  }
}
