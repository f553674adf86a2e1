import { Command } from '@commander-js/extra-typings';
import { Exit } from '../invocation/exit-status.js';
import { asList, excludeOption, fieldOption, ignoreFieldOption, matchOption } from '../invocation/flags.js';
import { fileProgress, openDatabases } from '../invocation/opening.js';
import { CHANGE_FORMATS, chooseFormat, openPrinter, printPatch } from '../invocation/printing.js';
import type { CallOf, Verb } from '../invocation/verb.js';
import type { Stream } from '../model/change.js';
import { InputError, reworded, type SwssError } from '../support/errors.js';
import { counted } from '../support/wording.js';
import { refuseWrongDatabase } from '../swss/advice/elsewhere.js';
import type { Databases } from '../swss/databases.js';
import { type Difference, differences, type Pair, pairStores } from '../swss/diff/diff.js';
import { patchFor } from '../swss/diff/patch.js';
import type { LeftOut } from '../swss/source.js';

const command = () =>
  new Command('diff')
    .summary('field-level difference between files, databases or switches')
    .description(
      'Print the tuples that turn A into B. Each may be a file that load reads, a techsupport bundle, a recording, or - for ' +
        'standard input. With two --ssh and no files, A and B are those switches. The status is 1 if they differ.',
    )
    .argument('[A]', 'a file')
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
    ['swssctl -d all diff before.tar.gz after.tar.gz', 'Compare two techsupport bundles'],
    ["swssctl --ssh leaf1 --ssh leaf2 diff --table 'ACL*'", 'Compare two switches'],
  ],
  claimsWhole: true,
  run: diff,
};

type Call = CallOf<typeof command>;

async function pairsOf(
  call: Call,
  databases: Databases,
  leftOut: LeftOut,
): Promise<{ pairs: Pair[]; tookDefault: boolean }> {
  const { args, flags, stdin, interrupt } = call;
  const { hosts } = databases.source;
  if (args.length === 0 && hosts.length === 2) {
    const stores = await databases.stores();
    const [a, b] = hosts.map((host) => stores.filter(({ ref }) => ref.host === host));
    return { pairs: pairStores(a, b), tookDefault: false };
  }
  if (args.length === 0 || hosts.length > 1 || (args.length === 2 && flags.from))
    throw new InputError('diff needs two sides: two files, a file and one switch, or two --ssh and no file');
  const { pairFiles } = await import('../sources/compare.js');
  const onBytes = fileProgress(call);
  return pairFiles(databases, args, { separator: flags.separator, stdin, signal: interrupt, onBytes }, leftOut);
}

async function diff(call: Call): Promise<number> {
  const { args, flags, notices, interrupt } = call;
  const format = chooseFormat(call, [...CHANGE_FORMATS, 'patch']);
  const { table: tables, match, exclude, field: fields, ignoreField: ignoreFields, raw } = flags;
  const options = {
    tables,
    match,
    exclude,
    fields,
    ignoreFields,
    raw,
    signal: interrupt,
    usesUpA: format !== 'patch',
  };

  const databases = await openDatabases(call);
  let missed: SwssError | undefined;
  const { pairs, tookDefault } = await pairsOf(call, databases, (text, error) => {
    notices.note(text);
    missed ??= error;
  });
  const found: Difference[] = [];
  for (const pair of pairs) found.push(await differences(pair, options));
  notices.endProgress();

  if ((tables ?? match) && !found.some(({ foundAny }) => foundAny)) {
    if (tookDefault) throw new InputError('no row of CONFIG_DB is selected; name the database with -d');
    // The last of the sides are those that no file stands for.
    const live = pairs.flatMap(({ a, b }) => [a, b].slice(args.length));
    await Promise.all(live.map((store) => refuseWrongDatabase(databases, store, options)));
    notices.note('no row is selected on either side');
  }

  const changes = found.flatMap((difference) => difference.changes);
  async function* output(): Stream {
    yield changes;
    if (missed) throw reworded(missed, (text) => `the output is incomplete: ${text}`);
  }
  const shape = { showsChanges: true, sort: true, labelled: pairs.length > 1, claimsWhole: true };
  if (format !== 'patch') await (await openPrinter(call, format, shape)).print(output(), interrupt);
  else if (missed) throw missed;
  else {
    const stores = pairs.map(({ a }) => a);
    await printPatch(call, (shown) => patchFor(stores, changes.map(shown), flags.namespace !== undefined));
  }
  const count = changes.length;
  if (call.stdout.isTerminal)
    notices.aside(
      count === 0 ? 'no differences' : `${counted(count, 'row')} ${count === 1 ? 'differs' : 'differ'}`,
    );
  return count === 0 ? Exit.done : Exit.no;
}
