import { sortNaturally } from '../model/natural-order.js';
import { Selector } from '../model/selector.js';
import { counted } from '../model/wording.js';
import { countRows } from '../swss/listing.js';
import type { Invocation } from './shared/context.js';
import type { CountedRecord } from './shared/listing-output.js';
import type { GlobalOptions } from './shared/options.js';
import { chooseFormat, LISTING_FORMATS } from './shared/reporting.js';
import { Targets } from './shared/targets.js';
import { Verb } from './shared/verb.js';

export function tablesVerb(): Verb {
  return new Verb('tables')
    .summary('tables and their row counts')
    .description(
      "List the tables and their row counts. Keys that are not hashes, and producers' staged rows, are not counted.",
    )
    .argument('[TABLES]', 'comma-separated globs; all by default')
    .examples(
      ['swssctl tables', 'List the tables of CONFIG_DB'],
      ["swssctl -d all tables 'PORT*'", 'Find the port tables of every database'],
    )
    .runs(listTables);
}

async function listTables(call: Invocation<GlobalOptions>): Promise<number> {
  const { args, messages, signal } = call;
  const format = chooseFormat(call, LISTING_FORMATS);
  const targets = await Targets.open(call);
  const records: CountedRecord[] = [];
  await targets.forEachDatabase(async (database) => {
    const { host, namespace, db } = database.place;
    const counts = await countRows(database, Selector.parse(args, database.separator), (rows) => {
      signal.throwIfAborted();
      messages.progress(() => `counted ${counted(rows, 'row')} in ${db}`);
    });
    for (const [table, count] of sortNaturally(counts, ([name]) => name))
      records.push({ names: { host, namespace, db, table }, count });
  });
  messages.endProgress();
  if (records.length === 0) messages.aside('no tables');
  await (await import('./shared/listing-output.js')).writeCounts(call, format, records, 'rows');
  return targets.status;
}
