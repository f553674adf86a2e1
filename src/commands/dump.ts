import { Command, Option } from '@commander-js/extra-typings';
import { Exit } from '../invocation/exit-status.js';
import {
  excludeOption,
  fieldOption,
  ignoreFieldOption,
  keysArgument,
  matchOption,
  selectionFrom,
  tablesArgument,
  whereOption,
} from '../invocation/flags.js';
import { judgeListing } from '../invocation/misses.js';
import { openDatabases } from '../invocation/opening.js';
import { chooseFormat, openPrinter, wholeOrFragment } from '../invocation/printing.js';
import type { CallOf, Verb } from '../invocation/verb.js';
import { type Change, isMarker, type Stream, through } from '../model/change.js';
import type { DatabaseRef } from '../model/database-ref.js';
import { fieldText } from '../model/fields.js';
import { isSeveral } from '../model/scope.js';
import { Masker } from '../model/secrets.js';
import { sortIntoTables } from '../model/table-order.js';
import { FORMAT_NAMES, type FormatName } from '../output/format.js';
import { filterFields } from '../stages/filter-fields.js';
import { atEnd, tap } from '../stages/tap.js';
import { where } from '../stages/where.js';
import { toBytes } from '../support/bytes.js';
import { InputError } from '../support/errors.js';
import { escapeControls } from '../support/escape.js';
import { counted, quoted } from '../support/wording.js';
import type { Databases } from '../swss/databases.js';
import type { Listing } from '../swss/listing.js';
import { Table } from '../swss/table.js';

const FORMATS: readonly FormatName[] = ['table', ...FORMAT_NAMES.filter((name) => name !== 'table')];

const command = () =>
  new Command('dump')
    .summary('the rows now')
    .description(
      'Print the rows. They are read in small batches, so a dump is not a snapshot. The status is 1 if a named row is absent.',
    )
    .addArgument(tablesArgument())
    .addArgument(keysArgument())
    .addOption(matchOption())
    .addOption(excludeOption())
    .addOption(whereOption())
    .addOption(fieldOption())
    .addOption(ignoreFieldOption())
    .option('--sort', 'natural order in jsonl, tsv and redis-dump; the other formats always sort')
    .addOption(
      new Option('--value <FIELD>', "print only this field's bare value, a line for each row").conflicts([
        'field',
        'ignoreField',
      ]),
    );

export const dumpVerb: Verb = {
  command: command,
  examples: [
    ['swssctl dump PORT', 'Show a table'],
    ['swssctl dump PORT Ethernet0 --value mtu', 'Get one value, for $(...)'],
    ['swssctl dump -o config', 'Print CONFIG_DB as a config_db.json'],
    ["swssctl -d all dump '*' Ethernet0 -o tsv", 'Find a port in every database'],
  ],
  run: dump,
};

type Call = CallOf<typeof command>;

/** The selected rows, with progress on a terminal unless the rows themselves show it. */
function read({ flags, notices }: Call, listing: Listing, showsProgress: boolean): Stream {
  return through(listing, [
    showsProgress && tap(() => notices.progress(() => `read ${counted(listing.rows, 'row')}`)),
    where(...(flags.where ?? [])),
    filterFields({ fields: flags.field, ignoreFields: flags.ignoreField, raw: flags.raw }),
  ]);
}

/** The namespaces of a multi-ASIC config file. Any other file holds one database. */
async function namespacesOfFile(databases: Databases, format: FormatName): Promise<DatabaseRef[] | undefined> {
  const { scope, source } = databases;
  if (!databases.areSeveral) return undefined;
  if (format === 'config' && source.hosts.length === 1 && !isSeveral(scope.databases))
    return (await databases.stores()).map(({ ref }) => ref);
  throw new InputError(`a ${format} file holds one database of one switch; use -o jsonl for several`);
}

const refuseStrings = tap((items) => {
  const found = items.find((item) => !isMarker(item) && item.type);
  if (found && !isMarker(found))
    throw new InputError(
      `${quoted(found.table)} is a Redis string, and this format holds only rows; use -o jsonl`,
    );
});

async function dump(call: Call): Promise<number> {
  const { args, flags, notices, stdout } = call;
  if (flags.value !== undefined) return dumpValues(call, flags.value);
  const format = chooseFormat(call, FORMATS);
  return wholeOrFragment(call, format, async () => {
    const databases = await openDatabases(call);
    const table = new Table(databases, selectionFrom(args, flags));
    const isFile = format === 'config' || format === 'redis-dump';
    const printer = await openPrinter(call, format, {
      labelled: databases.areSeveral,
      sort: flags.sort || format === 'pretty',
      namespaces: isFile ? await namespacesOfFile(databases, format) : undefined,
      claimsWhole: true,
    });
    const listing = table.list({ withTtl: format === 'redis-dump' });
    const rows = read(call, listing, !(stdout.isTerminal && printer.streams));
    await printer.print(
      through(rows, [isFile && refuseStrings, atEnd(() => notices.endProgress())]),
      call.signal,
    );
    return judgeListing(call, table, listing);
  });
}

async function dumpValues(call: Call, field: string): Promise<number> {
  const { args, flags, notices, stdout } = call;
  if (flags.output) throw new InputError('--value prints bare values, so it cannot go with -o');
  const masker =
    flags.redact || (stdout.isTerminal && !flags.showSecrets) ? new Masker({ flagChanges: false }) : undefined;
  const table = new Table(await openDatabases(call), selectionFrom(args, flags));
  const listing = table.list();
  const found: Change[] = [];
  for await (const items of read(call, listing, true)) {
    call.signal.throwIfAborted();
    for (const change of items as Change[]) {
      const value = fieldText(change.row ?? [], field);
      if (value !== undefined)
        found.push({ ...change, row: masker?.fields(change.table, [field, value]) ?? [field, value] });
    }
  }
  notices.endProgress();
  const values = sortIntoTables(found)
    .flat()
    .map(({ row = [] }) => row[1]);
  await stdout.write(
    toBytes(values.map((value) => `${stdout.isTerminal ? escapeControls(value) : value}\n`).join('')),
  );
  const status = await judgeListing(call, table, listing);
  if (status !== Exit.done || values.length > 0) return status;
  notices.note(`no selected row has the field ${quoted(field)}`);
  return Exit.no;
}
