import { Command, Option } from '@commander-js/extra-typings';
import {
  asCount,
  asDuration,
  excludeOption,
  fieldOption,
  ignoreFieldOption,
  keysArgument,
  matchOption,
  selectionFrom,
  tablesArgument,
  whereOption,
} from '../../invocation/flags.js';
import { hintIfEmpty } from '../../invocation/misses.js';
import { openDatabases } from '../../invocation/opening.js';
import { chooseFormat, openPrinter, STREAM_FORMATS } from '../../invocation/printing.js';
import type { CallOf, Verb } from '../../invocation/verb.js';
import { isMarker, type Stage, through } from '../../model/change.js';
import { isForPeople } from '../../output/format.js';
import { debounce } from '../../stages/debounce.js';
import { filterFields } from '../../stages/filter-fields.js';
import { limit } from '../../stages/limit.js';
import { orderFirstListing } from '../../stages/order.js';
import { tap } from '../../stages/tap.js';
import { where } from '../../stages/where.js';
import { inBackground } from '../../support/async.js';
import { InputError } from '../../support/errors.js';
import { counted } from '../../support/wording.js';
import { SubscriberStateTable } from '../../swss/tables/subscriber-state-table.js';
import { Ending } from './ending.js';

const command = () =>
  new Command('watch')
    .summary('the rows now, then every change')
    .description(
      'Print the rows, then every change, as SET and DEL tuples. It reconnects and resyncs by itself: ' +
        "once writes and faults stop, applying the tuples in order gives exactly the database's rows.",
    )
    .addArgument(tablesArgument())
    .addArgument(keysArgument())
    .addOption(matchOption())
    .addOption(excludeOption())
    .addOption(whereOption())
    .option('--no-initial', 'skip the rows that exist at the start')
    .option('--count <N>', 'exit after N tuples', asCount)
    .option(
      '--timeout <DURATION>',
      'exit after this long; with status 124 if --count or --during is not done',
      asDuration,
    )
    .option(
      '--markers',
      'add SYNCED after the first listing or a resync, and GAP when changes may have been missed',
    )
    .option('--unchanged', 'also report writes that changed nothing')
    .addOption(fieldOption())
    .addOption(ignoreFieldOption())
    .option(
      '--debounce <DURATION>',
      'wait until writes pause for this long, then print net changes only',
      asDuration,
    )
    .addOption(
      new Option(
        '--during <COMMAND>',
        "run a local shell command, print what changed, and exit with the command's status",
      ).conflicts('count'),
    )
    .option('--enable-notifications', 'add the keyspace notification flags that the server lacks');

export const watchVerb: Verb = {
  command: command,
  examples: [
    ['swssctl watch PORT,VLAN', 'Follow two tables of CONFIG_DB'],
    ["swssctl -d config,appl,state watch '*' Ethernet0", 'Follow one port through three databases'],
    ["swssctl watch --during 'swssctl set VLAN Vlan30 vlanid=30'", 'See what one command changes'],
    ['swssctl watch --no-initial --debounce 5s', 'See only the net effect of a config reload'],
  ],
  run: watch,
};

type Call = CallOf<typeof command>;

/** Calls `listener` once every switch is in sync or, among several, is known to be down. */
function whenReady(switches: number, listener: () => void): Stage {
  const ready = new Set<string | undefined>();
  return tap((items) => {
    if (ready.size >= switches) return;
    for (const item of items)
      if (isMarker(item) && (item.marker === 'SYNCED' || switches > 1)) ready.add(item.host);
    if (ready.size >= switches) listener();
  });
}

async function watch(call: Call): Promise<number> {
  const { args, flags, notices } = call;
  const { raw, unchanged, enableNotifications } = flags;
  if (flags.during?.trim() === '') throw new InputError('--during needs a command');
  const format = chooseFormat(call, STREAM_FORMATS);
  const databases = await openDatabases(call, { follows: true });
  if (flags.during !== undefined && databases.source.isSaved)
    throw new InputError('--during needs a live switch, so it cannot go with --from');
  const printer = await openPrinter(call, format, { labelled: databases.areSeveral });
  const initial = flags.initial && flags.during === undefined;
  const table = new SubscriberStateTable(databases, selectionFrom(args, flags), {
    initial,
    unchanged,
    raw,
    enableNotifications,
    names: flags.names ?? isForPeople(format),
  });
  const ending = new Ending(call, table);

  let hinted: Promise<void> | undefined;
  const stream = through(table.changes(), [
    where(...(flags.where ?? [])),
    filterFields({ fields: flags.field, ignoreFields: flags.ignoreField, raw, unchanged }),
    whenReady(databases.source.hosts.length, () => {
      if (!databases.source.isSaved) hinted = inBackground(hintIfEmpty(call, table));
      ending.onReady();
    }),
    flags.during !== undefined && tap((items) => items.every(isMarker) || ending.onChange()),
    format === 'pretty' && orderFirstListing(),
    !!flags.debounce && debounce(flags.debounce, { raw, unchanged }),
    flags.count !== undefined && limit(flags.count),
  ]);
  let printed = 0;
  let announces = flags.during === undefined && flags.timeout !== 0;
  for await (const items of stream) {
    const changes = items.filter((item) => !isMarker(item));
    printed += changes.length;
    await printer.add(flags.markers ? items : changes);
    if (!hinted || !announces || printed === flags.count) continue;
    announces = false;
    const rows =
      counted(table.feed.rowCount ?? 0, 'row') + ((flags.where ?? flags.field) ? ' before filtering' : '');
    notices.aside(`${rows}; watching for changes (Ctrl-C stops)`);
  }
  if (!call.signal.aborted && printed !== flags.count)
    await (databases.source.isSaved ? hintIfEmpty(call, table) : hinted);
  return ending.status(printed);
}
