import { Command } from '@commander-js/extra-typings';
import { Exit } from '../invocation/exit-status.js';
import {
  excludeOption,
  fieldOption,
  type GlobalFlags,
  ignoreFieldOption,
  matchOption,
  tableOption,
} from '../invocation/flags.js';
import { fileProgress, openDatabases } from '../invocation/opening.js';
import { CHANGE_FORMATS, chooseFormat, openPrinter, printPatch } from '../invocation/printing.js';
import type { CallOf, Verb } from '../invocation/verb.js';
import type { Stream } from '../model/change.js';
import type { Surroundings } from '../sources/open.js';
import { InputError, reworded } from '../support/errors.js';
import { counted } from '../support/wording.js';
import { explainMiss } from '../swss/advice/hints.js';
import type { Databases } from '../swss/databases.js';
import { compare } from '../swss/diff/diff.js';

const command = () =>
  new Command('diff')
    .summary('field-level difference between files, databases or switches')
    .description(
      'Print the tuples that turn A into B. Each may be a file that load reads, a techsupport bundle, a recording, or - for ' +
        'standard input. With two --ssh and no files, A and B are those switches. The status is 1 if they differ.',
    )
    .argument('[A]', 'a file')
    .argument('[B]', 'a file; by default the live database')
    .addOption(tableOption())
    .addOption(matchOption())
    .addOption(excludeOption())
    .addOption(fieldOption())
    .addOption(ignoreFieldOption());

export const diffVerb: Verb = {
  command: command,
  examples: [
    ['swssctl diff config_db.json', 'See what has not been saved'],
    ['swssctl dump | swssctl diff config_db.json - --table PORT', 'Compare one table of two inputs'],
    ['swssctl -d asic diff before.tar.gz after.tar.gz --names', 'See what a reboot changed, whatever the OIDs'],
    ["swssctl --ssh leaf1 --ssh leaf2 diff --table 'ACL*'", 'Compare two switches'],
  ],
  claimsWhole: true,
  run: diff,
};

type Call = CallOf<typeof command>;

async function openSides(call: Call): Promise<Databases[]> {
  const { args, flags } = call;
  const hosts = [...new Set(flags.ssh)];
  const openWith = (
    changes: Partial<GlobalFlags>,
    surroundings: Partial<Surroundings> = {},
  ): Promise<Databases> => openDatabases({ ...call, flags: { ...flags, ...changes } }, surroundings);
  if (args.length === 0 && hosts.length === 2)
    return Promise.all(
      hosts.map((host) => openWith({ ssh: [host] }, { prompts: call.isInteractive() ? 'in-turn' : 'allowed' })),
    );
  if (args.length === 0 || hosts.length > 1 || (args.length === 2 && flags.from))
    throw new InputError('diff needs two sides: two files, a file and one switch, or two --ssh and no file');
  const files = [...args.map((path) => [path]), ...(flags.from ? [flags.from] : [])];
  if (files.flat().filter((path) => path === '-').length > 1)
    throw new InputError('only one of A and B can be standard input');
  const hasServer = files.length === 1;
  const surroundings = { placement: { overrules: true, hasServer }, onProgress: fileProgress(call) };
  const sides = files.map((from) =>
    openWith({ from, socket: undefined, url: undefined, ssh: undefined }, surroundings),
  );
  return Promise.all(hasServer ? [...sides, openWith({ since: undefined, until: undefined })] : sides);
}

/** `--since` and `--until` apply to each side that has times. */
async function checkWindow({ flags }: Call, sides: readonly Databases[]): Promise<void> {
  if ((flags.since ?? flags.until) === undefined) return;
  for (const { source } of sides) if (source.kind === 'files' && (await source.hasTimes())) return;
  throw new InputError('--since and --until need a recording, and neither side is one');
}

async function diff(call: Call): Promise<number> {
  const { flags, notices, interrupt } = call;
  const format = chooseFormat(call, [...CHANGE_FORMATS, 'patch']);
  const { table: tables, match, exclude, field: fields, ignoreField: ignoreFields, raw, names } = flags;
  const [a, b] = await openSides(call);
  await checkWindow(call, [a, b]);
  const options = {
    tables,
    match,
    exclude,
    fields,
    ignoreFields,
    raw,
    names,
    signal: interrupt,
    usesUpA: format !== 'patch',
  };
  const comparison = await compare(a, b, options);
  const { changes, missed } = comparison;
  notices.endProgress();
  if ((tables ?? match) && !comparison.foundAny && !missed) {
    let hint: string | undefined;
    for (const side of [a, b])
      hint = (await explainMiss(side, { tables, match, exclude }, { doubtsAbsence: 'globs' })) ?? hint;
    notices.note(`no row is selected on either side${hint ? `: ${hint}` : ''}`);
  }

  async function* output(): Stream {
    yield changes;
    if (missed) throw reworded(missed, (text) => `the output is incomplete: ${text}`);
  }
  const shape = { showsChanges: true, sort: true, labelled: comparison.databases > 1, claimsWhole: true };
  if (format !== 'patch') await (await openPrinter(call, format, shape)).print(output(), interrupt);
  else if (missed) throw missed;
  else await printPatch(call, (patchOptions) => comparison.patch(patchOptions));

  const count = changes.length;
  if (call.stdout.isTerminal)
    notices.aside(
      count === 0 ? 'no differences' : `${counted(count, 'row')} ${count === 1 ? 'differs' : 'differ'}`,
    );
  return count === 0 ? Exit.done : Exit.no;
}
