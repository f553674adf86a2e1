import type { DatabaseRef } from '../../../model/database-ref.js';
import type { Edit } from '../../../model/edit.js';
import type { Selector } from '../../../model/selector.js';
import {
  beforeWriting,
  type CommitOptions,
  type Delivery,
  type Foresight,
  type Outcome,
  type StoreWriter,
  type Via,
} from '../../../swss/write/store-writer.js';
import type { Keyspace } from '../redis/connection.js';
import { commitEdits } from './commit.js';
import { previewEdits } from './preview.js';
import { chooseProducerTables, listStagedKeys } from './producer.js';

/** The writing side of one live database. */
export class LiveWriter implements StoreWriter {
  readonly #ref: DatabaseRef;
  readonly #reach: () => Promise<Keyspace>;

  /** `reach` gives an open connection that no other database selects away from. */
  constructor(ref: DatabaseRef, reach: () => Promise<Keyspace>) {
    this.#ref = ref;
    this.#reach = reach;
  }

  producerTables(tables: readonly string[], via: Via | undefined): Promise<Set<string>> {
    return chooseProducerTables(this.#reach, this.#ref, tables, via);
  }

  async stagedKeys(selector: Selector): Promise<string[]> {
    return listStagedKeys(await this.#reach(), this.#ref, selector);
  }

  async *preview(edits: readonly Edit[], delivery: Delivery, foresight?: Foresight): AsyncGenerator<Outcome[]> {
    yield* previewEdits(await this.#reach(), this.#ref, edits, delivery, foresight);
  }

  async *commit(edits: readonly Edit[], options: CommitOptions): AsyncGenerator<Outcome[]> {
    if (edits.length > 0) yield* commitEdits(await beforeWriting(this.#reach), this.#ref, edits, options);
  }
}
