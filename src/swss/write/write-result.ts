import { asStringChange, type Change, changeOf } from '../../model/change.js';
import { type DatabaseRef, refLabel } from '../../model/database-ref.js';
import { applyEdit } from '../../model/edit.js';
import { EMPTY_ROW } from '../../model/row.js';
import type { Tuple } from '../../model/tuple/tuple.js';
import { obtain } from '../../support/collections.js';
import type { Delivery, Effect, Outcome } from './store-writer.js';

/** A stream may delete absent rows without end, and a message names only a few. */
const MAX_ABSENT = 1000;

/** What a write did to one database, or would do. */
export interface WriteCounts extends Record<Effect, number> {
  /** `leaf1 asic0 CONFIG_DB`, without the parts that do not apply. */
  readonly database: string;
}

export interface WriteResult {
  readonly counts: readonly WriteCounts[];
  /** A tuple for each row that changed, with `prev`. */
  readonly tuples: readonly Tuple[];
}

/** What a write has done so far, or would do. */
export class WriteReport {
  /** The Redis keys of rows that were to be deleted or trimmed, and were not there. At most 1,000 are kept. */
  readonly absent: string[] = [];
  /** The tables that went through the producer protocol. */
  readonly producerTables = new Set<string>();
  /** Whether a consumer must rebuild a row, because that is the protocol's only way to remove a field. */
  rebuiltSome = false;
  readonly #counts = new Map<DatabaseRef, WriteCounts>();

  /** @internal */
  add(ref: DatabaseRef, outcomes: readonly Outcome[], delivery: Delivery): void {
    const counts = this.countsOf(ref);
    let sentSome = false;
    for (const { edit, effect, existed, rebuilt } of outcomes) {
      counts[effect]++;
      sentSome ||= effect !== 'unchanged';
      this.rebuiltSome ||= rebuilt === true;
      if (!existed && effect !== 'created' && this.absent.length < MAX_ABSENT) this.absent.push(edit.redisKey);
    }
    if (sentSome) for (const table of delivery.producerTables) this.producerTables.add(table);
  }

  /** @internal */
  countsOf(ref: DatabaseRef): WriteCounts {
    return obtain(this.#counts, ref, () => ({
      database: refLabel(ref),
      created: 0,
      changed: 0,
      deleted: 0,
      unchanged: 0,
    }));
  }

  get counts(): WriteCounts[] {
    return [...this.#counts.values()];
  }

  /** The rows that were created, changed or deleted. */
  get touched(): number {
    return this.counts.reduce((sum, { created, changed, deleted }) => sum + created + changed + deleted, 0);
  }
}

export function changesOf(ref: DatabaseRef, outcomes: readonly Outcome[]): Change[] {
  return outcomes.flatMap(({ edit, effect, before, partial }) => {
    if (effect === 'unchanged') return [];
    const after = applyEdit(before, edit);
    const change = changeOf(ref, edit.redisKey, partial && after === EMPTY_ROW ? [] : after, before);
    return edit.type ? asStringChange(change) : partial ? { ...change, partial } : change;
  });
}
