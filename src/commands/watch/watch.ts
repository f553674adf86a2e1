import { Command, Option } from '@commander-js/extra-typings';
import {
  asCount,
  asDuration,
  excludeOption,
  fieldOption,
  ignoreFieldOption,
  keysArgument,
  matchOption,
  mentionsOption,
  selectionFrom,
  tablesArgument,
  whereOption,
} from '../../invocation/flags.js';
import { censusOf, hintIfEmpty } from '../../invocation/misses.js';
import { openDatabases } from '../../invocation/opening.js';
import {
  chooseFormat,
  LISTING_FORMATS,
  openPrinter,
  printSummary,
  STREAM_FORMATS,
} from '../../invocation/printing.js';
import type { CallOf, Verb } from '../../invocation/verb.js';
import { isMarker, type Stage } from '../../model/change.js';
import { type FormatName, isForPeople } from '../../output/format.js';
import { debounce } from '../../stages/debounce.js';
import { failed } from '../../stages/failed.js';
import { filterFields } from '../../stages/filter-fields.js';
import { limit } from '../../stages/limit.js';
import { mentions } from '../../stages/mentions.js';
import { orderFirstListing } from '../../stages/order.js';
import { counting, tap } from '../../stages/tap.js';
import { where } from '../../stages/where.js';
import { inBackground } from '../../support/async.js';
import { InputError } from '../../support/errors.js';
import { counted } from '../../support/wording.js';
import { SubscriberStateTable } from '../../swss/tables/subscriber-state-table.js';
import { summarize } from '../../swss/tables/summary.js';
import { Ending } from './ending.js';
import { LogMarks } from './log-marks.js';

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
    .addOption(mentionsOption())
    .option('--failed', 'only the requests of a recording that failed')
    .addOption(
      new Option(
        '--summary',
        'no tuples; at the end, a line for each row that changed, the busiest first',
      ).conflicts('markers'),
    )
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
    ['swssctl -d all watch --timeout 10s --summary --unchanged', 'See what is churning'],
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

/** Prints the tuples as they come. */
async function printAll(
  call: Call,
  format: FormatName,
  table: SubscriberStateTable,
  afterBatch: () => void,
): Promise<void> {
  const { args, flags } = call;
  const { areSeveral } = table.databases;
  const isNamed = [...args, ...(flags.match ?? [])].some((word) => word.includes('IDTO'));
  const printer = await openPrinter(call, format, {
    labelled: areSeveral || (!!flags.from && !flags.db),
    skippedTables: flags.raw || isNamed ? [] : ['VIDTORID', 'RIDTOVID'],
  });
  const marks = new LogMarks(table);
  const logSize = format === 'jsonl' ? call.stdoutFileSize() : undefined;
  try {
    for await (const items of table.changes()) {
      if (logSize) await printer.add(marks.starts(items));
      marks.hear(items);
      await printer.add(flags.markers ? items : items.filter((item) => !isMarker(item)));
      afterBatch();
    }
  } finally {
    const cuts =
      flags.from || !table.feed.started || flags.count !== undefined || call.stdout.failure ? [] : marks.cuts;
    if (cuts.length > 0)
      call.notices.note('the watch ended amid its first listing, so it has not seen every row');
    if (format === 'jsonl' && (flags.markers || logSize !== undefined)) await printer.add(cuts);
  }
  await printer.end();
}

async function watch(call: Call): Promise<number> {
  const { args, flags, notices } = call;
  const { raw, unchanged, enableNotifications } = flags;
  if (flags.during?.trim() === '') throw new InputError('--during needs a command');
  if (flags.during !== undefined && flags.from)
    throw new InputError('--during needs a live switch, so it cannot go with --from');
  const format = chooseFormat(call, flags.summary ? LISTING_FORMATS : STREAM_FORMATS);
  const databases = await openDatabases(call);
  const census = censusOf(flags);
  let hinted: Promise<void> | undefined;
  const explain = (): Promise<void> => {
    const complaint = census.complaint({ isWaiting: !flags.from });
    if (complaint) notices.note(complaint);
    return (hinted = inBackground(hintIfEmpty(call, table)));
  };
  let printed = 0;
  const stages = [
    flags.failed && failed(),
    mentions(...(flags.mentions ?? [])),
    counting(census),
    where(...(flags.where ?? [])),
    filterFields({ fields: flags.field, ignoreFields: flags.ignoreField, raw, unchanged }),
    whenReady(databases.source.hosts.length, () => {
      if (!flags.from) void explain();
      ending.onReady();
    }),
    flags.during !== undefined && tap((items) => items.every(isMarker) || ending.onChange()),
    format === 'pretty' && orderFirstListing(),
    !!flags.debounce && debounce(flags.debounce, { raw, unchanged }),
    flags.count !== undefined && limit(flags.count),
    tap((items) => (printed += items.filter((item) => !isMarker(item)).length)),
  ].filter((stage): stage is Stage => !!stage);
  const table: SubscriberStateTable = new SubscriberStateTable(databases, selectionFrom(args, flags), {
    initial: flags.initial && flags.during === undefined && !flags.summary,
    unchanged,
    raw,
    enableNotifications,
    names: flags.names ?? isForPeople(format),
    countsOnly: flags.summary || !!flags.field,
    stages,
  });
  const ending: Ending = new Ending(call, table);

  let announces = flags.during === undefined && flags.timeout !== 0;
  const announce = (): void => {
    if (!hinted || !announces || printed === flags.count) return;
    announces = false;
    const rows =
      counted(table.feed.rowCount ?? 0, 'row') +
      ((flags.where ?? flags.field ?? flags.mentions) ? ' before filtering' : '');
    notices.aside(
      `${rows}; ${flags.summary ? 'counting changes (Ctrl-C ends it)' : 'watching for changes (Ctrl-C stops)'}`,
    );
  };
  if (flags.summary) {
    const summary = await summarize(tap(announce)(table.changes()));
    if (summary.length === 0) notices.aside(flags.failed ? 'nothing failed' : 'nothing changed');
    await printSummary(call, format, summary);
  } else await printAll(call, format, table, announce);
  // A search for failures that finds none has its answer.
  if (!call.signal.aborted && printed !== flags.count && !flags.failed) await (flags.from ? explain() : hinted);
  return ending.status(printed);
}
