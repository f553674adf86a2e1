import { Command } from '@commander-js/extra-typings';
import { Exit } from '../invocation/exit-status.js';
import { asList, excludeOption, fieldOption, ignoreFieldOption, matchOption } from '../invocation/flags.js';
import { openDatabases } from '../invocation/opening.js';
import { CHANGE_FORMATS, chooseFormat, openPrinter, wholeOrFragment } from '../invocation/printing.js';
import type { CallOf, Verb } from '../invocation/verb.js';
import { compareFiles } from '../sources/compare.js';
import { counted } from '../support/wording.js';

const command = () =>
  new Command('diff')
    .summary('field-level difference between files, or a file and the database')
    .description(
      'Print the tuples that turn A into B. Each may be in any format that load reads, or - for standard input. ' +
        'The status is 1 if they differ.',
    )
    .argument('<A>', 'a file')
    .argument('[B]', 'a file; by default the live database')
    .option('--table <GLOBS>', 'only these tables', asList)
    .addOption(matchOption())
    .addOption(excludeOption())
    .addOption(fieldOption())
    .addOption(ignoreFieldOption());

export const diffVerb: Verb = {
  command: command,
  examples: [
    ['swssctl diff config_db.json', 'See what has not been saved'],
    ['swssctl dump | swssctl diff config_db.json - --table PORT', 'Compare one table of two inputs'],
  ],
  run: diff,
};

async function diff(call: CallOf<typeof command>): Promise<number> {
  const { args, flags, notices, stdin, signal } = call;
  const format = chooseFormat(call, CHANGE_FORMATS);
  const { table: tables, match, exclude, field: fields, ignoreField: ignoreFields, raw, separator } = flags;
  const options = { tables, match, exclude, fields, ignoreFields, raw, separator, stdin, signal };
  const found = await compareFiles(await openDatabases(call), args, options);
  const printer = await openPrinter(call, format, {
    showsChanges: true,
    sort: true,
    labelled: found.length > 1,
    claimsWhole: true,
  });
  const changes = found.flat();
  await printer.add(changes);
  await wholeOrFragment(call, format, () => printer.end(call.interrupt));
  const count = changes.length;
  if (call.stdout.isTerminal)
    notices.aside(
      count === 0 ? 'no differences' : `${counted(count, 'row')} ${count === 1 ? 'differs' : 'differ'}`,
    );
  return count === 0 ? Exit.done : Exit.no;
}
