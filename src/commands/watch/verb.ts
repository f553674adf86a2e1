import { Option } from 'commander';
import {
  asCount,
  asDuration,
  type FieldOptions,
  fieldOption,
  ignoreFieldOption,
  keysArgument,
  tablesArgument,
} from '../shared/options.js';
import { Verb } from '../shared/verb.js';

export interface WatchOptions extends FieldOptions {
  readonly initial: boolean;
  readonly count?: number;
  readonly timeout?: number;
  readonly markers?: boolean;
  readonly unchanged?: boolean;
  readonly debounce?: number;
  readonly during?: string;
  readonly enableNotifications?: boolean;
}

export function watchVerb(): Verb<WatchOptions> {
  return new Verb<WatchOptions>('watch')
    .summary('the rows now, then every change')
    .description(
      'Print the rows, then every change, as SET and DEL tuples. It reconnects and resyncs by itself: ' +
        "once writes and faults stop, applying the tuples in order gives exactly the database's rows.",
    )
    .addArgument(tablesArgument())
    .addArgument(keysArgument())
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
    .option('--enable-notifications', 'add the keyspace notification flags that the server lacks')
    .examples(
      ['swssctl watch PORT,VLAN', 'Follow two tables of CONFIG_DB'],
      ["swssctl -d config,appl,state watch '*' Ethernet0", 'Follow one port through three databases'],
      ["swssctl watch --during 'swssctl set VLAN Vlan30 vlanid=30'", 'See what one command changes'],
      ['swssctl watch --no-initial --debounce 5s', 'See only the net effect of a config reload'],
    )
    .runs(async (call) => (await import('./run.js')).runWatch(call));
}
