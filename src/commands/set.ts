import { Command } from '@commander-js/extra-typings';
import { confirm } from '../invocation/confirm.js';
import { Exit } from '../invocation/exit-status.js';
import { checkExactText, dryRunOption, selectionFrom, viaOption, yesOption } from '../invocation/flags.js';
import { reasonForMiss } from '../invocation/misses.js';
import { openServers } from '../invocation/opening.js';
import type { CallOf, Verb } from '../invocation/verb.js';
import { chooseWriteFormat, describePlan, literally, planOptions, runAndPrint } from '../invocation/writing.js';
import { InputError } from '../support/errors.js';
import { quoted } from '../support/wording.js';
import { Table } from '../swss/tables/table.js';
import { beforeWriting } from '../swss/write/store-writer.js';

const command = () =>
  new Command('set')
    .summary('merge fields into a row')
    .description(
      'Merge fields into a row, atomically, and print what changed. With no fields, create an empty row.',
    )
    .argument('<TABLE>', "a table, or a whole Redis key such as 'PORT|Ethernet0'")
    .argument('[KEY]', 'the key, taken literally; leave it out after a whole Redis key')
    .argument('[FIELD=VALUE...]', 'FIELD@=a,b writes a list')
    .option('--replace', "remove the row's other fields; subscribers see no DEL")
    .option('--glob', 'take the table and key as globs, and change the rows that match; asks first')
    .option(
      '--force',
      'write a row or a field although it looks like a mistake, such as a key with * or a near miss',
    )
    .addOption(yesOption())
    .addOption(dryRunOption())
    .addOption(viaOption());

export const setVerb: Verb = {
  command: command,
  examples: [
    ['swssctl set PORT Ethernet0 mtu=1500', 'Change one field'],
    ['swssctl set VLAN Vlan10 dhcp_servers@=192.0.2.1,192.0.2.2', 'Write a list'],
    ["swssctl set PORT 'Ethernet*' mtu=1500 --glob --dry-run", 'See what changing every port would do'],
    ["swssctl set 'VLAN_INTERFACE|Vlan20|192.0.2.129/25'", 'Create an empty row'],
  ],
  run: set,
};

function parseAssignments(assignments: readonly string[]): Map<string, string> {
  const values = new Map<string, string>();
  for (const assignment of assignments) {
    const at = assignment.indexOf('=');
    if (at < 0)
      throw new InputError(`${quoted(assignment)} has no '='; write FIELD=VALUE, or FIELD= for an empty value`);
    if (at === 0) throw new InputError("a field needs a name before its '='");
    const [name, value] = [assignment.slice(0, at), assignment.slice(at + 1)];
    if ((values.get(name) ?? value) !== value)
      throw new InputError(`the field ${quoted(name)} is given twice; keep one`);
    values.set(name, value);
  }
  return values;
}

/** The arguments that name the row, and those that give its fields. */
function splitArguments(args: readonly string[], separator: string): [names: string[], assignments: string[]] {
  const [first, ...rest] = args;
  if (first.includes(separator)) return [[first], rest];
  // `set PORT mtu=9100` has forgotten its key, and would create a row of that name.
  if (rest.length === 0 || /^[\w@.-]+=/.test(rest[0])) {
    const pasted =
      rest.length > 0 ? `; for a key that holds '=', write ${quoted(first + separator + 'KEY')}` : '';
    throw new InputError(`the key is missing; write: set TABLE KEY FIELD=VALUE${pasted}`);
  }
  return [args.slice(0, 2), args.slice(2)];
}

async function set(call: CallOf<typeof command>): Promise<number> {
  const { args, flags, notices } = call;
  checkExactText(args);
  const format = chooseWriteFormat(call);
  const databases = await openServers(call, 'set');
  const { ref } = await beforeWriting(() => databases.onlyStore('set'));
  const [names, assignments] = splitArguments(args, ref.separator);
  const table = new Table(databases, flags.glob ? selectionFrom(names, {}) : literally(names));
  const options = { ...planOptions(call), replace: flags.replace, force: flags.force, keepLists: !flags.raw };
  const plan = await table.planSet(parseAssignments(assignments), { ...options, glob: flags.glob });
  if (flags.glob && plan.size === 0) {
    notices.note(`nothing matches${await reasonForMiss(table, true)}`);
    return Exit.no;
  }
  if (flags.glob) await confirm(call, plan.size, `change ${describePlan(plan)}`);
  if ((await runAndPrint(call, plan, format)).touched === 0) notices.aside('no change');
  return Exit.done;
}
