import { Command, Option } from '@commander-js/extra-typings';
import { Exit } from '../invocation/exit-status.js';
import {
  asRepeated,
  excludeOption,
  fieldOption,
  ignoreFieldOption,
  keysArgument,
  matchOption,
  mentionsOption,
  selectionFrom,
  tablesArgument,
  whereOption,
} from '../invocation/flags.js';
import { censusOf, judgeListing } from '../invocation/misses.js';
import { openDatabases } from '../invocation/opening.js';
import { chooseFormat, openPrinter } from '../invocation/printing.js';
import type { CallOf, Verb } from '../invocation/verb.js';
import { isMarker, type Stage, type Stream } from '../model/change.js';
import type { DatabaseRef } from '../model/database-ref.js';
import { fieldText } from '../model/fields.js';
import { splitKey } from '../model/key.js';
import { isSeveral, scopeSpanning } from '../model/scope.js';
import { FORMAT_NAMES, type FormatName, isForPeople } from '../output/format.js';
import { filterFields } from '../stages/filter-fields.js';
import { mentions } from '../stages/mentions.js';
import { atEnd, counting, tap } from '../stages/tap.js';
import { where } from '../stages/where.js';
import { InputError } from '../support/errors.js';
import { Glob, splitList } from '../support/glob.js';
import { counted, quoted } from '../support/wording.js';
import type { Databases } from '../swss/databases.js';
import type { Listing } from '../swss/tables/listing.js';
import { Table } from '../swss/tables/table.js';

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
    .addOption(mentionsOption())
    .addOption(fieldOption())
    .addOption(ignoreFieldOption())
    .option('--sort', 'natural order in jsonl, tsv and redis-dump; the other formats always sort')
    .addOption(
      new Option(
        '--value <FIELD>',
        "only this field's bare value, a line for each row; repeat it for columns with tabs between",
      )
        .argParser(asRepeated)
        .conflicts(['field', 'ignoreField']),
    );

export const dumpVerb: Verb = {
  command: command,
  examples: [
    ['swssctl dump PORT', 'Show a table'],
    ['swssctl dump PORT Ethernet0 --value mtu', 'Get one value, for $(...)'],
    ['swssctl dump PORT --field mtu,admin_status', 'Choose the columns and their order'],
    ['swssctl dump PORT --where admin_status=down -o keys', 'List the ports that are shut down'],
    ['swssctl dump -o config', 'Print CONFIG_DB as a config_db.json'],
    ['swssctl -d all dump --mentions Ethernet0', 'Find everything that uses a port'],
  ],
  claimsWhole: true,
  run: dump,
};

type Call = CallOf<typeof command>;

/** The namespaces of a multi-ASIC config file. Any other file holds one database. */
async function namespacesOfFile(databases: Databases, format: FormatName): Promise<DatabaseRef[] | undefined> {
  const refs = (await databases.reach()).stores.map(({ ref }) => ref);
  if (!databases.areSeveral && refs.length < 2) return undefined;
  if (
    format === 'config' &&
    databases.source.hosts.length === 1 &&
    !isSeveral(scopeSpanning(databases.scope, refs).databases)
  )
    return (await databases.stores()).map(({ ref }) => ref);
  throw new InputError(
    `a ${format} file holds one database of one switch; choose it with -d, or use -o jsonl for several`,
  );
}

const refuseStrings = tap((items) => {
  const found = items.find((item) => !isMarker(item) && item.type);
  if (found && !isMarker(found))
    throw new InputError(
      `${quoted(found.table)} is a Redis string, and this format holds only rows; use -o jsonl`,
    );
});

/** Whether anything but one table, named outright, is selected. */
function spansTables({ selection }: Table, separator: string): boolean {
  const { tables = '*', keys = [] } = selection;
  const given = [tables].flat().join();
  const named = given.includes(separator)
    ? [given, ...keys].map((key) => splitKey(key, separator).table)
    : [given];
  const [first, ...others] = new Set(named.flatMap(splitList));
  return others.length > 0 || !new Glob(first).isLiteral;
}

/** Takes each field that some row has out of `missing`. */
function crossOff(missing: Set<string>): Stage {
  return tap((items) => {
    for (const field of missing)
      if (items.some((item) => !isMarker(item) && fieldText(item.row ?? [], field) !== undefined))
        missing.delete(field);
  });
}

async function dump(call: Call): Promise<number> {
  const { args, flags, notices, stdout } = call;
  if (flags.value && flags.output) throw new InputError('--value prints bare values, so it cannot go with -o');
  const format = flags.value ? 'values' : chooseFormat(call, FORMATS);
  const databases = await openDatabases(call);
  const table = new Table(databases, selectionFrom(args, flags), {
    names: flags.names ?? isForPeople(format),
  });
  const isFile = format === 'config' || format === 'redis-dump';
  const printer = await openPrinter(call, format, {
    labelled: databases.areSeveral,
    sort: flags.sort || format === 'pretty',
    namespaces: isFile ? await namespacesOfFile(databases, format) : undefined,
    spansTables: (separator) => spansTables(table, separator),
    claimsWhole: true,
  });
  const census = censusOf(flags);
  const missing = new Set(flags.value);
  const listing: Listing = table.list({
    withTtl: format === 'redis-dump',
    stages: [
      !flags.from &&
        !(stdout.isTerminal && printer.streams) &&
        tap(() => notices.progress(() => `read ${counted(listing.rows, 'row')}`)),
      mentions(...(flags.mentions ?? [])),
      counting(census),
      where(...(flags.where ?? [])),
      filterFields({ fields: flags.field, ignoreFields: flags.ignoreField, raw: flags.raw }),
      isFile && refuseStrings,
      missing.size > 0 && crossOff(missing),
      atEnd(() => notices.endProgress()),
    ].filter((stage): stage is Stage => stage !== false),
  });
  let hint: string | undefined;
  // A wrong database must fail before the output is closed as whole. A note then would land inside its last line.
  async function* rows(): Stream {
    yield* listing;
    hint = await listing.explainMiss();
  }
  await printer.print(rows(), call.signal);

  const status = judgeListing(call, listing, hint);
  const complaint = census.complaint();
  if (complaint) notices.note(complaint);
  if (status !== Exit.done || missing.size === 0) return status;
  notices.note(`no selected row has the field ${[...missing].map(quoted).join(' or ')}`);
  return Exit.no;
}
