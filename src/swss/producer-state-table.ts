import { TableWriter } from './table-writer.js';

/** Writes for a ConsumerStateTable, such as orchagent's on APPL_DB. The consumer builds the real rows. */
export class ProducerStateTable extends TableWriter {
  /** @internal The consumer hears of every call, as with SONiC's own class. */
  protected readonly planOptions = { via: 'producer', force: true } as const;
}
