import { Command, Option } from '@commander-js/extra-typings';
import { Exit } from '../../invocation/exit-status.js';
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
import { after } from '../../invocation/invocation.js';
import { hintIfEmpty } from '../../invocation/misses.js';
import { openDatabases } from '../../invocation/opening.js';
import { chooseFormat, openPrinter, STREAM_FORMATS } from '../../invocation/printing.js';
import type { CallOf, Verb } from '../../invocation/verb.js';
import { isMarker, type Stage, type StreamItem, through } from '../../model/change.js';
import { debounce } from '../../stages/debounce.js';
import { filterFields } from '../../stages/filter-fields.js';
import { limit } from '../../stages/limit.js';
import { orderFirstListing } from '../../stages/order.js';
import { tap } from '../../stages/tap.js';
import { where } from '../../stages/where.js';
import { inBackground, onAbort } from '../../support/async.js';
import { InputError, ServerError } from '../../support/errors.js';
import { SubscriberStateTable } from '../../swss/subscriber-state-table.js';
import { During } from './during.js';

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

/** How long an exit waits for a resync or a reconnection that is under way. */
const EXIT_PATIENCE_MS = 1000;
const DURING_PATIENCE_MS = 30_000;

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
  const databases = await openDatabases(call);
  const printer = await openPrinter(call, format, { labelled: databases.areSeveral });
  const initial = flags.initial && flags.during === undefined;
  const table = new SubscriberStateTable(databases, selectionFrom(args, flags), {
    initial,
    unchanged,
    raw,
    enableNotifications,
  });

  let during: During | undefined;
  let finished: Promise<boolean> | undefined;
  let hinted: Promise<void> | undefined;
  let timedOut = false;
  let [seen, printed] = [0, 0];
  const finish = (patienceMs: number): void => void (finished ??= table.finish(patienceMs));
  const timeOut = (): void => {
    timedOut = true;
    during?.stop({ kill: true });
    finish(EXIT_PATIENCE_MS);
  };
  call.defer(() => during?.stop({ kill: false }));
  if (flags.timeout) after(call, flags.timeout, timeOut);
  onAbort(call.signal, () => {
    during?.stop({ kill: !call.stdout.failure });
    if (call.stdout.failure) table.close();
    else void table.finish(EXIT_PATIENCE_MS);
  });
  const onReady = (): void => {
    hinted = inBackground(hintIfEmpty(call, table));
    if (flags.timeout === 0) timeOut();
    if (flags.during !== undefined && !timedOut && !call.signal.aborted)
      during = new During(flags.during, call.env, flags.debounce, () => finish(DURING_PATIENCE_MS));
  };
  const changesIn = (items: readonly StreamItem[]): number =>
    items.reduce((sum, item) => sum + Number(!isMarker(item)), 0);

  const stream = through(table.changes(), [
    where(...(flags.where ?? [])),
    filterFields({ fields: flags.field, ignoreFields: flags.ignoreField, raw, unchanged }),
    whenReady(databases.source.hosts.length, onReady),
    flags.during !== undefined &&
      tap((items) => {
        seen += changesIn(items);
        if (changesIn(items) > 0) during?.sawChange();
      }),
    format === 'pretty' && orderFirstListing(),
    !!flags.debounce && debounce(flags.debounce, { raw, unchanged }),
    flags.count !== undefined && limit(flags.count),
  ]);
  for await (const items of stream) {
    printed += changesIn(items);
    await printer.add(flags.markers ? items : items.filter((item) => !isMarker(item)));
  }

  if (call.signal.aborted || printed === flags.count) return Exit.done;
  await hinted;
  if (timedOut && (flags.count !== undefined || (flags.during !== undefined && during?.status === undefined)))
    return Exit.timeout;
  if (!table.feed.started) throw new ServerError('unreachable', '--timeout passed before the server answered');
  if (during && !timedOut && !(await finished))
    throw new ServerError(
      'lost',
      `the command ended with status ${during.status}, but the server was lost, so changes may be missing`,
    );
  if (during && seen === 0) notices.aside('nothing changed');
  return during?.status || (table.feed.missedSome || table.missed ? Exit.server : Exit.done);
}
