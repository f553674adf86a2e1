import { Command } from '@commander-js/extra-typings';
import { Exit } from '../invocation/exit-status.js';
import { excludeOption, matchOption, selectionFrom } from '../invocation/flags.js';
import { openDatabases } from '../invocation/opening.js';
import { chooseFormat, LISTING_FORMATS, printCounts } from '../invocation/printing.js';
import type { CallOf, Verb } from '../invocation/verb.js';
import { counted } from '../support/wording.js';
import { Table } from '../swss/tables/table.js';
import type { TableCount } from '../swss/tables/table-counts.js';

const command = () =>
  new Command('tables')
    .summary('tables and their row counts')
    .description(
      "List the tables and their row counts, and ASIC_STATE's by object type. Rows that a producer has staged and no " +
        'consumer has taken are counted apart, as pending. Keys that are not hashes are not counted.',
    )
    .argument('[TABLES]', 'comma-separated globs; all by default')
    .addOption(matchOption())
    .addOption(excludeOption());

export const tablesVerb: Verb = {
  command: command,
  examples: [
    ['swssctl tables', 'List the tables of CONFIG_DB'],
    ["swssctl -d all tables 'PORT*'", 'Find the port tables of every database'],
    ['swssctl -d asic tables', "Count the ASIC's objects of each type"],
  ],
  run: listTables,
};

async function listTables(call: CallOf<typeof command>): Promise<number> {
  const { args, flags, notices, signal } = call;
  const format = chooseFormat(call, LISTING_FORMATS);
  const table = new Table(await openDatabases(call), selectionFrom(args, flags));
  const counts: TableCount[] = [];
  let rows = 0;
  const onProgress = (more: number): void => {
    signal.throwIfAborted();
    rows += more;
    notices.progress(() => `counted ${counted(rows, 'row')}`);
  };
  try {
    for await (const ofDatabase of table.countEach(onProgress))
      for (const count of ofDatabase) counts.push(count);
  } finally {
    notices.endProgress();
    const records = counts.map(({ host, namespace, db, table, rows, pending, types }) => ({
      names: { host, namespace, db, table },
      counts: { rows, pending },
      parts: types,
    }));
    await printCounts(call, format, records);
  }
  if (counts.length === 0) notices.aside('no tables');
  return Exit.done;
}
