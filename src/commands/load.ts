import { Command, Option } from '@commander-js/extra-typings';
import { confirm } from '../invocation/confirm.js';
import { Exit } from '../invocation/exit-status.js';
import {
  dryRunOption,
  excludeOption,
  matchOption,
  tableOption,
  viaOption,
  yesOption,
} from '../invocation/flags.js';
import { fileProgress, openServers } from '../invocation/opening.js';
import { chooseFormat, openPrinter, STREAM_FORMATS } from '../invocation/printing.js';
import type { CallOf, Verb } from '../invocation/verb.js';
import {
  chooseWriteFormat,
  noteDelivery,
  planOptions,
  printPlanAsPatch,
  runPlan,
} from '../invocation/writing.js';
import type { Printer } from '../output/printer.js';
import { followLoad, planLoad } from '../sources/load.js';
import { inputName } from '../sources/options.js';
import { counted, grouped } from '../support/wording.js';
import { beforeWriting } from '../swss/write/store-writer.js';
import { WriteReport } from '../swss/write/write-result.js';

const command = () =>
  new Command('load')
    .summary('write a file or a tuple stream')
    .description(
      'Write tuples, a config_db.json, a redis-dump, a flat file or an swssconfig list. A SET tuple replaces its row, ' +
        'unless it is partial; the other formats merge. The whole input is checked first, unchanged rows are skipped, and ' +
        'a whole configuration goes in atomically. It asks before it deletes more than 10 rows.',
    )
    .argument('<FILE>', 'a file, or - for standard input')
    .option('--replace', 'replace each row instead of merging into it')
    .option('--prune', "also delete the rows that the input lacks, within the input's tables; asks first")
    .option(
      '--exact',
      'make the database equal to the input: replace its rows and delete all others; asks first',
    )
    .addOption(
      new Option('--follow', 'write tuples as they arrive, one to a line').conflicts(['prune', 'exact']),
    )
    .addOption(tableOption())
    .addOption(matchOption())
    .addOption(excludeOption())
    .addOption(yesOption())
    .addOption(dryRunOption())
    .addOption(viaOption());

export const loadVerb: Verb = {
  command: command,
  examples: [
    ['swssctl load config_db.json', 'Merge a file into CONFIG_DB'],
    ['swssctl load config_db.json --exact --dry-run', 'See what it takes to make CONFIG_DB match the file'],
    ['swssctl watch PORT | swssctl -d 40 load --follow -', 'Mirror a table into another database'],
  ],
  run: load,
};

type Call = CallOf<typeof command>;

/** A load that deletes more rows than this is more likely a wrong file than an edit. */
const UNASKED_DELETIONS = 10;

function noteCounts({ flags, notices }: Call, { counts }: WriteReport): void {
  if (counts.length === 0) notices.note('no rows to load; nothing was written');
  for (const { database, ...effects } of counts) {
    const parts = Object.entries(effects).map(([effect, count]) => `${grouped(count)} ${effect}`);
    notices.note(`${database}: ${parts.join(', ')}${flags.dryRun ? ' (dry run; nothing was written)' : ''}`);
  }
}

async function load(call: Call): Promise<number> {
  const { args, flags, stdin } = call;
  const { replace, prune, exact, table: tables, match, exclude, separator, since, until, dryRun } = flags;
  const format = flags.follow ? chooseFormat(call, STREAM_FORMATS) : chooseWriteFormat(call);
  // The window is the input's, not the server's.
  const databases = await openServers(
    { ...call, flags: { ...flags, since: undefined, until: undefined } },
    'load',
  );
  const reading = {
    separator,
    since,
    until,
    stdin,
    isStdinFile: args[0] === '-' && call.isStdinFile(),
    onBytes: fileProgress(call),
  };
  const options = { ...planOptions(call), ...reading, replace, tables, match, exclude };
  const printerIfWanted = async (labelled: boolean): Promise<Printer | undefined> =>
    format !== 'patch' && (dryRun || flags.output)
      ? openPrinter(call, format, { showsChanges: true, labelled })
      : undefined;

  if (flags.follow) {
    const printer = await printerIfWanted(false);
    const report = new WriteReport();
    try {
      await followLoad(databases, args[0], {
        ...options,
        dryRun,
        report,
        onChanges: printer && ((changes) => printer.add(changes)),
      });
    } finally {
      noteDelivery(call, report);
      if (report.counts.length > 0) noteCounts(call, report);
    }
    if (report.counts.length === 0) noteCounts(call, report);
    return Exit.done;
  }

  const plan = await planLoad(databases, args[0], { ...options, prune, exact });
  const deletions = flags.yes || dryRun ? 0 : await beforeWriting(() => plan.countDeletions());
  if (prune || exact || (deletions > UNASKED_DELETIONS && !plan.isVerbatim)) {
    await confirm(
      call,
      deletions,
      `delete ${counted(deletions, 'row')} from ${plan.databases.join(', ')} to match ${inputName(args[0])}`,
    );
  }
  noteCounts(
    call,
    await (format === 'patch'
      ? printPlanAsPatch(call, plan)
      : runPlan(call, plan, await printerIfWanted(plan.databases.length > 1))),
  );
  return Exit.done;
}
