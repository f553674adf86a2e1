import { Command, Option } from '@commander-js/extra-typings';
import { confirm } from '../invocation/confirm.js';
import { Exit } from '../invocation/exit-status.js';
import { dryRunOption, viaOption, yesOption } from '../invocation/flags.js';
import { fileProgress, openServers } from '../invocation/opening.js';
import { chooseFormat, openPrinter, printPatch, STREAM_FORMATS } from '../invocation/printing.js';
import type { CallOf, Verb } from '../invocation/verb.js';
import { chooseWriteFormat, noteDelivery, planOptions, runPlan } from '../invocation/writing.js';
import { refLabel } from '../model/database-ref.js';
import type { Printer } from '../output/printer.js';
import { followFile, planFile } from '../sources/load.js';
import { counted, grouped } from '../support/wording.js';
import { beforeWriting } from '../swss/write/store-writer.js';
import { Tally } from '../swss/write/write-result.js';

const command = () =>
  new Command('load')
    .summary('write a file or a tuple stream')
    .description(
      'Write tuples, a config_db.json, a redis-dump, a flat file or an swssconfig list. A SET tuple replaces its row, ' +
        'unless it is partial; the other formats merge. The whole input is checked first, unchanged rows are skipped, and ' +
        'up to 10,000 rows of a database go in atomically. It asks before it deletes more than 10 rows.',
    )
    .argument('<FILE>', 'a file, or - for standard input')
    .option('--replace', 'replace each row instead of merging into it')
    .option('--prune', "also delete the rows that the input lacks, within the input's tables; asks first")
    .addOption(new Option('--follow', 'write tuples as they arrive, one to a line').conflicts('prune'))
    .addOption(yesOption())
    .addOption(dryRunOption())
    .addOption(viaOption());

export const loadVerb: Verb = {
  command: command,
  examples: [
    ['swssctl load config_db.json', 'Merge a file into CONFIG_DB'],
    [
      'swssctl load config_db.json --replace --prune --dry-run',
      'See what it takes to make the tables match the file',
    ],
    ['swssctl watch PORT | swssctl -d 40 load --follow -', 'Mirror a table into another database'],
  ],
  run: load,
};

type Call = CallOf<typeof command>;

/** A load that deletes more rows than this is more likely a wrong file than an edit. */
const UNASKED_DELETIONS = 10;

function summarize({ flags, notices }: Call, { counts }: Tally): void {
  if (counts.length === 0) notices.note('no rows to load; nothing was written');
  for (const { database, ...effects } of counts) {
    const parts = Object.entries(effects).map(([effect, count]) => `${grouped(count)} ${effect}`);
    notices.note(`${database}: ${parts.join(', ')}${flags.dryRun ? ' (dry run; nothing was written)' : ''}`);
  }
}

async function load(call: Call): Promise<number> {
  const { args, flags, stdin } = call;
  const format = flags.follow ? chooseFormat(call, STREAM_FORMATS) : chooseWriteFormat(call);
  const databases = await openServers(call, 'load');
  const options = {
    ...planOptions(call),
    replace: flags.replace,
    prune: flags.prune,
    separator: flags.separator,
    stdin,
    onBytes: fileProgress(call),
  };
  const printerIfWanted = async (labelled: boolean): Promise<Printer | undefined> =>
    format !== 'patch' && (flags.dryRun || flags.output)
      ? openPrinter(call, format, { showsChanges: true, labelled })
      : undefined;

  if (flags.follow) {
    const printer = await printerIfWanted(false);
    const tally = new Tally();
    try {
      await followFile(
        databases,
        args[0],
        { ...options, dryRun: flags.dryRun, onChanges: printer && ((changes) => printer.add(changes)) },
        tally,
      );
    } finally {
      noteDelivery(call, tally);
      summarize(call, tally);
    }
    return Exit.done;
  }

  const { plan, name, isSwssconfig } = await planFile(databases, args[0], options);
  const deletions = flags.yes || flags.dryRun ? 0 : await beforeWriting(() => plan.countDeletions());
  if (flags.prune || (deletions > UNASKED_DELETIONS && !isSwssconfig)) {
    const where = plan.refs.map(refLabel).join(', ');
    await confirm(call, deletions, `delete ${counted(deletions, 'row')} from ${where} to match ${name}`);
  }
  if (format === 'patch') await printPatch(call, (shown) => plan.patchOf(shown));
  else await runPlan(call, plan, await printerIfWanted(plan.refs.length > 1));
  summarize(call, plan.tally);
  return Exit.done;
}
