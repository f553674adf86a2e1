import { TableWriter } from './table-writer.js';

/** Writes for a ConsumerStateTable, such as orchagent's on APPL_DB. The consumer builds the real rows. */
export class ProducerStateTable extends TableWriter {
  /** @internal */
  protected readonly planOptions = { via: 'producer' } as const;
  /** @internal The consumer gets exactly what each call gives, as with SONiC's own class. */
  protected override readonly style = 'exact';
}
