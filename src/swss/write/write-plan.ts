import type { Change } from '../../model/change.js';
import { refLabel } from '../../model/database-ref.js';
import type { Edit } from '../../model/edit.js';
import { splitKey } from '../../model/key.js';
import type { PatchOperation } from '../../model/patch.js';
import type { Selector } from '../../model/selector.js';
import { forConsumer } from '../../model/staging.js';
import { toTuple, type Tuple } from '../../model/tuple/tuple.js';
import { collect } from '../../support/async.js';
import { InputError, reworded, ServerError } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import { quoted } from '../../support/wording.js';
import type { Databases } from '../databases.js';
import { patchFor, type PatchOptions } from '../diff/patch.js';
import type { ServerStore } from '../source.js';
import {
  beforeWriting,
  type CommitOptions,
  type Delivery,
  type Foresight,
  type Outcome,
  type Via,
  WriteInterrupted,
} from './store-writer.js';
import { fitsOneStep, isSmallWrite, WIDE_ROW, workOf } from './work.js';
import { changesOf, WriteReport, type WriteResult } from './write-result.js';

export interface PlanOptions {
  /** By default, the producer protocol for each table that has a consumer or staged rows, and else a plain write. */
  readonly via?: Via;
  /** Count the placeholder `NULL` as a field. */
  readonly raw?: boolean;
  /** Stops a large write between two steps. */
  readonly signal?: AbortSignal;
}

/** The edits of one database. */
export interface WritePart {
  readonly store: ServerStore;
  readonly edits: readonly Edit[];
  /** No row is edited twice, which spares finding that out. */
  readonly distinct?: boolean;
  /** Send to a consumer even if the table looks right. */
  readonly always?: boolean;
  /** The caller chose each field, so none is a stale copy of a consumer's state. */
  readonly isMeant?: boolean;
  /** Every edit deletes a row that was just listed, so reading them first would show nothing new. */
  readonly needsNoCheck?: boolean;
  /** A piece of a stream, which nobody expects to be atomic. */
  readonly isStreamed?: boolean;
  /** The rows as the dry runs of the stream's earlier pieces have left them. */
  readonly foresight?: Foresight;
}

export interface RunOptions {
  /** Write nothing. */
  readonly dryRun?: boolean;
  /** Hears the rows that changed. Without it, the server sends none back. */
  readonly onChanges?: (changes: Change[]) => Promise<void> | void;
  readonly onProgress?: (done: number, total: number) => void;
  /** Is filled in as the write goes, so it tells of one that fails too. */
  readonly report?: WriteReport;
}

interface RoutedPart extends WritePart {
  readonly delivery: Delivery;
}

interface DueWrite extends Pick<CommitOptions, 'atomic' | 'wideRows'> {
  readonly edits: readonly Edit[];
}

/** Decides how the edits of a part travel. */
async function route(part: WritePart, { via, raw = false }: PlanOptions): Promise<RoutedPart> {
  const { store, isMeant = false } = part;
  if (![undefined, 'table', 'producer'].includes(via))
    throw new InputError(`${option('via')} must be table or producer`);
  const producerTables = await store.writer.producerTables(tablesOf(part), via);
  const asSent = (edit: Edit): Edit => {
    const { table, key } = splitKey(edit.redisKey, store.ref.separator);
    if (edit.type || !producerTables.has(table)) return edit;
    if (key !== '') return forConsumer(edit, table, isMeant);
    throw new InputError(
      `${quoted(table)} has no key, which the producer protocol needs; give ${option('via', 'table')}`,
    );
  };
  const edits = producerTables.size > 0 ? part.edits.map(asSent) : part.edits;
  return { ...part, edits, delivery: { producerTables, always: part.always ?? via === 'producer', raw } };
}

function preview(
  { store, delivery, distinct, foresight }: RoutedPart,
  edits: readonly Edit[],
): AsyncIterable<Outcome[]> {
  const hasRepeats = !distinct && new Set(edits.map(({ redisKey }) => redisKey)).size < edits.length;
  return store.writer.preview(edits, delivery, foresight ?? (hasRepeats ? new Map() : undefined));
}

export function tablesOf({ store, edits }: Pick<WritePart, 'store' | 'edits'>): string[] {
  const tables = new Set<string>();
  let latest: string | undefined;
  for (const { redisKey, type } of edits) {
    const { table } = splitKey(redisKey, store.ref.separator);
    if (!type && table !== latest) tables.add((latest = table));
  }
  return [...tables];
}

/** A write that has been worked out but not made. Rows are read again when it is. */
export class WritePlan {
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

  /** The databases that it writes, each as `leaf1 asic0 CONFIG_DB` without the parts that do not apply. */
  get databases(): string[] {
    return this.#parts.map(({ store }) => refLabel(store.ref));
  }

  /** The tables that it names. */
  get tables(): string[] {
    return [...new Set(this.#parts.flatMap(tablesOf))];
  }

  /** Whether it is an swssconfig list, whose items are sent as they stand. */
  get isVerbatim(): boolean {
    return this.#parts.some(({ always }) => always);
  }

  /** How many existing rows it would delete. */
  countDeletions(): Promise<number> {
    return this.#databases.read(async () => {
      let count = 0;
      for (const part of this.#parts) {
        const deletions = part.edits.filter(({ kind }) => kind === 'delete');
        for await (const outcomes of preview(part, deletions))
          count += outcomes.filter(({ existed }) => existed).length;
      }
      return count;
    });
  }

  /** What it would change now. Writes nothing. */
  dryRun(): Promise<WriteResult> {
    return this.#result(true);
  }

  /** Makes the write, atomically unless it is very large. */
  commit(): Promise<WriteResult> {
    return this.#result(false);
  }

  async #result(dryRun: boolean): Promise<WriteResult> {
    const tuples: Tuple[] = [];
    const onChanges = (changes: Change[]): void => {
      for (const change of changes) tuples.push(toTuple(change, this.#options.raw ?? false));
    };
    return { counts: (await this.run({ dryRun, onChanges })).counts, tuples };
  }

  /** The dry run as an RFC 6902 patch of config_db.json, for `config apply-patch`. */
  async patch({ shown, report }: PatchOptions & Pick<RunOptions, 'report'> = {}): Promise<PatchOperation[]> {
    const changes: Change[][] = [];
    await this.run({ dryRun: true, report, onChanges: (batch) => void changes.push(batch) });
    const targets = this.#parts.map(({ store }) => ({ store, knowledge: store.knowledge() }));
    return this.#databases.read(() => patchFor([this.#databases], targets, changes.flat(), { shown }));
  }

  /** Makes the write or its dry run, and hands over the changes in batches instead of holding them. */
  async run(options: RunOptions = {}): Promise<WriteReport> {
    this.#databases.checkOpen();
    return this.#databases.order.write(() => this.runNow(options));
  }

  /** @internal For a caller that has its turn already. */
  async runNow({
    dryRun,
    onChanges,
    onProgress,
    report = new WriteReport(),
  }: RunOptions): Promise<WriteReport> {
    const { signal } = this.#options;
    for (const { store } of this.#parts) report.countsOf(store.ref);
    const due = dryRun ? [] : await beforeWriting(() => this.#checked(report));
    for (const [i, part] of this.#parts.entries()) {
      const { store, edits, delivery } = part;
      const batches = dryRun
        ? preview(part, edits)
        : store.writer.commit(due[i].edits, {
            ...delivery,
            atomic: due[i].atomic,
            wideRows: due[i].wideRows,
            withRows: !!onChanges,
            signal,
          });
      let done = 0;
      try {
        for await (const outcomes of batches) {
          if (dryRun) signal?.throwIfAborted();
          report.add(store.ref, outcomes, delivery);
          await onChanges?.(changesOf(store.ref, outcomes));
          if (!dryRun) onProgress?.((done += outcomes.length), due[i].edits.length);
        }
      } catch (error) {
        throw dryRun ? error : this.#amongParts(error, i);
      }
    }
    return report;
  }

  /**
   * What to send for each part. Unless it is small and comes first, it is read through before anything is written.
   * That finds a key of another type, and shows how much work the write is.
   */
  async #checked(report: WriteReport): Promise<DueWrite[]> {
    const due = [];
    for (const part of this.#parts) {
      const { store, edits, needsNoCheck, isStreamed } = part;
      const small = isSmallWrite(edits, isStreamed);
      if (due.length === 0 && (small || (needsNoCheck && !fitsOneStep(edits.length, 0)))) {
        due.push({ edits, atomic: small });
        continue;
      }
      const changing: Edit[] = [];
      const wideRows = new Map<string, number>();
      let [allWork, changingWork] = [0, 0];
      for await (const outcomes of preview(part, edits)) {
        this.#options.signal?.throwIfAborted();
        for (const { edit, effect, before } of outcomes) {
          // Beyond so many rows, their work decides nothing.
          const work = isStreamed || !fitsOneStep(changing.length, 0) ? 0 : workOf(edit, before);
          allWork += work;
          if (before && before.length > WIDE_ROW) wideRows.set(edit.redisKey, before.length / 2);
          if (effect === 'unchanged') continue;
          changingWork += work;
          changing.push(edit);
        }
      }
      if (isStreamed || fitsOneStep(edits.length, allWork)) due.push({ edits, atomic: !isStreamed, wideRows });
      else {
        report.countsOf(store.ref).unchanged += edits.length - changing.length;
        due.push({ edits: changing, atomic: fitsOneStep(changing.length, changingWork), wideRows });
      }
    }
    return due;
  }

  #amongParts(error: unknown, failed: number): unknown {
    const labels = this.databases;
    if (labels.length === 1) return error;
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

/** The Redis keys of the selected rows, with those that would appear once their consumer runs. */
export async function rowsToWrite(
  store: ServerStore,
  selector: Selector,
  { via, signal }: PlanOptions,
): Promise<Set<string>> {
  // Staged rows first: one that the consumer takes meanwhile is then found in the table.
  const staged = via === 'table' ? [] : await store.writer.stagedKeys(selector);
  return new Set([...(await collect(store.keys(selector), signal)), ...staged]);
}
