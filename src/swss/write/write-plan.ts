import type { Change } from '../../model/change.js';
import { type DatabaseRef, refLabel } from '../../model/database-ref.js';
import type { Edit } from '../../model/edit.js';
import { splitKey } from '../../model/key.js';
import type { PatchOperation } from '../../model/patch.js';
import type { Selector } from '../../model/selector.js';
import { toTuple, type Tuple } from '../../model/tuple/tuple.js';
import { collect } from '../../support/async.js';
import { InputError, reworded, ServerError } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import { quoted } from '../../support/wording.js';
import type { Databases } from '../databases.js';
import { patchFor } from '../diff/patch.js';
import type { Store } from '../source.js';
import {
  ATOMIC_ROWS,
  beforeWriting,
  type Delivery,
  EditRefused,
  type Outcome,
  type StoreWriter,
  type Via,
  WriteInterrupted,
  writerOf,
} from './store-writer.js';
import { changesOf, Tally, type WriteResult } from './write-result.js';

export interface PlanOptions {
  /** By default, the producer protocol for each table that has a consumer or staged rows, and else a plain write. */
  readonly via?: Via;
  /** Count the placeholder `NULL` as a field. */
  readonly raw?: boolean;
  /** Stops a large write between two steps. */
  readonly signal?: AbortSignal;
}

/** @internal The edits of one database. */
export interface WritePart {
  readonly store: Store;
  readonly edits: readonly Edit[];
  /** No row is edited twice, which spares a look-up for each. */
  readonly distinct: boolean;
  /** Send to a consumer even if the table looks right. */
  readonly always?: boolean;
  /** Every edit deletes a row that was just listed, so reading them first would show nothing new. */
  readonly needsNoCheck?: boolean;
}

/** @internal */
export interface RunOptions {
  readonly dryRun?: boolean;
  /** Hears the rows that changed. Without it, the server sends none back. */
  readonly onChanges?: (changes: Change[]) => Promise<void> | void;
  readonly onProgress?: (done: number, total: number) => void;
}

interface RoutedPart extends WritePart {
  readonly writer: StoreWriter;
  readonly delivery: Delivery;
}

/** @internal Decides how the edits of a part travel. */
export async function route(part: WritePart, { via, raw = false }: PlanOptions): Promise<RoutedPart> {
  const { store, edits } = part;
  const writer = writerOf(store);
  if (![undefined, 'table', 'producer'].includes(via))
    throw new InputError(`${option('via')} must be table or producer`);
  const tables = new Set<string>();
  const keyless = new Map<string, Edit>();
  for (const edit of edits) {
    const { table, key } = splitKey(edit.redisKey, store.ref.separator);
    if (!edit.type) tables.add(table);
    if (!edit.type && key === '') keyless.set(table, edit);
  }
  const producerTables = await writer.producerTables([...tables], via);
  for (const [table, edit] of keyless) {
    if (producerTables.has(table))
      throw new EditRefused(
        edit,
        `${quoted(table)} has no key, which the producer protocol needs; give ${option('via', 'table')}`,
      );
  }
  return { ...part, writer, delivery: { producerTables, always: part.always ?? via === 'producer', raw } };
}

/** A write that has been worked out but not made. Rows are read again when it is. */
export class WritePlan {
  /** @internal */
  readonly tally = new Tally();
  readonly #databases: Databases;
  readonly #parts: readonly RoutedPart[];
  readonly #options: PlanOptions;

  private constructor(databases: Databases, parts: readonly RoutedPart[], options: PlanOptions) {
    this.#databases = databases;
    this.#parts = parts;
    this.#options = options;
  }

  /** @internal */
  static async of(databases: Databases, parts: readonly WritePart[], options: PlanOptions): Promise<WritePlan> {
    return new WritePlan(databases, await Promise.all(parts.map((part) => route(part, options))), options);
  }

  /** How many rows it names, whether or not they would change. */
  get size(): number {
    return this.#parts.reduce((sum, { edits }) => sum + edits.length, 0);
  }

  /** @internal */
  get refs(): DatabaseRef[] {
    return this.#parts.map(({ store }) => store.ref);
  }

  /** @internal The tables that it names. */
  get tables(): string[] {
    const tableOf = ({ store, edits }: WritePart): string[] =>
      edits.map(({ redisKey }) => splitKey(redisKey, store.ref.separator).table);
    return [...new Set(this.#parts.flatMap(tableOf))];
  }

  /** How many existing rows it would delete. */
  countDeletions(): Promise<number> {
    return this.#databases.read(() => this.#countDeletions());
  }

  async #countDeletions(): Promise<number> {
    let count = 0;
    for (const { writer, edits, delivery, distinct } of this.#parts) {
      const deletions = edits.filter(({ kind }) => kind === 'delete');
      for await (const outcomes of writer.preview(deletions, delivery, distinct))
        count += outcomes.filter(({ existed }) => existed).length;
    }
    return count;
  }

  /** What it would change now. Writes nothing. */
  dryRun(): Promise<WriteResult> {
    return this.#result(true);
  }

  /** The dry run as an RFC 6902 patch of config_db.json, for `config apply-patch`. */
  patch(): Promise<PatchOperation[]> {
    return this.#databases.read(() => this.patchOf((change) => change));
  }

  /** @internal `shown` may mask each change. */
  async patchOf(shown: (change: Change) => Change): Promise<PatchOperation[]> {
    const changes: Change[][] = [];
    await this.run({ dryRun: true, onChanges: (batch) => void changes.push(batch.map(shown)) });
    const { namespaces } = this.#databases.scope;
    return patchFor(
      this.#parts.map(({ store }) => store),
      changes.flat(),
      namespaces !== undefined,
    );
  }

  /** Makes the write: atomically for up to 10,000 rows of a database. */
  commit(): Promise<WriteResult> {
    return this.#result(false);
  }

  async #result(dryRun: boolean): Promise<WriteResult> {
    this.#databases.checkOpen();
    const tuples: Tuple[] = [];
    const tally = new Tally();
    const onChanges = (changes: Change[]): void => {
      for (const change of changes) tuples.push(toTuple(change, this.#options.raw ?? false));
    };
    await this.#databases.order.write(() => this.run({ dryRun, onChanges }, tally));
    return { counts: tally.counts, tuples };
  }

  /** @internal */
  async run({ dryRun, onChanges, onProgress }: RunOptions = {}, tally = this.tally): Promise<void> {
    const { signal } = this.#options;
    const hear = async ({ store, delivery }: RoutedPart, outcomes: Outcome[]): Promise<void> => {
      tally.add(store.ref, outcomes, delivery);
      await onChanges?.(changesOf(store.ref, outcomes));
    };
    for (const { store } of this.#parts) tally.countsOf(store.ref);
    if (dryRun) {
      for (const part of this.#parts) {
        for await (const outcomes of part.writer.preview(part.edits, part.delivery, part.distinct)) {
          signal?.throwIfAborted();
          await hear(part, outcomes);
        }
      }
      return;
    }

    const due = await beforeWriting(() => this.#checked(tally));
    for (const [i, part] of this.#parts.entries()) {
      const edits = due[i];
      const options = { ...part.delivery, atomic: edits.length <= ATOMIC_ROWS, withRows: !!onChanges, signal };
      let done = 0;
      try {
        for await (const outcomes of part.writer.commit(edits, options)) {
          await hear(part, outcomes);
          onProgress?.((done += outcomes.length), edits.length);
        }
      } catch (error) {
        throw this.#amongParts(error, i);
      }
    }
  }

  /**
   * The edits to send for each part. A write of several steps is read through first, so that a key of
   * another type stops it before it starts. Of a large one, only the rows that differ are then sent.
   */
  async #checked(tally: Tally): Promise<(readonly Edit[])[]> {
    const due: (readonly Edit[])[] = [];
    for (const { store, writer, edits, delivery, distinct, needsNoCheck } of this.#parts) {
      const isLarge = edits.length > ATOMIC_ROWS && !needsNoCheck;
      const changing: Edit[] = [];
      due.push(isLarge ? changing : edits);
      if (!isLarge && due.length === 1) continue;
      for await (const outcomes of writer.preview(edits, delivery, distinct)) {
        this.#options.signal?.throwIfAborted();
        if (!isLarge) continue;
        for (const { edit, effect } of outcomes) if (effect !== 'unchanged') changing.push(edit);
        tally.add(
          store.ref,
          outcomes.filter(({ effect }) => effect === 'unchanged'),
          delivery,
        );
      }
    }
    return due;
  }

  #amongParts(error: unknown, failed: number): unknown {
    if (this.#parts.length === 1) return error;
    const labels = this.refs.map(refLabel);
    const others = labels.flatMap((label, i) =>
      i === failed ? [] : `; ${label} was ${i < failed ? 'written in full' : 'not written'}`,
    );
    const around = (text: string): string => `${labels[failed]}: ${text}${others.join('')}`;
    if (error instanceof WriteInterrupted) return new WriteInterrupted(around(error.message));
    if (!(error instanceof InputError)) return reworded(error, around);
    // An InputError promises that nothing was written.
    return failed === 0 ? error : new ServerError('refused', around(error.text));
  }
}

/** @internal The Redis keys of the selected rows, with those that would appear once their consumer runs. */
export async function rowsToWrite(
  store: Store,
  selector: Selector,
  { via, signal }: PlanOptions,
): Promise<Set<string>> {
  const writer = writerOf(store);
  // Staged rows first: one that the consumer takes meanwhile is then found in the table.
  const staged = via === 'table' ? [] : await writer.stagedKeys(selector);
  return new Set([...(await collect(store.keys(selector), signal)), ...staged]);
}
