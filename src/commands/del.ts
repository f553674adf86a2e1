import { Command } from '@commander-js/extra-typings';
import { confirm } from '../invocation/confirm.js';
import { Exit } from '../invocation/exit-status.js';
import {
  asList,
  checkExactText,
  dryRunOption,
  selectionFrom,
  viaOption,
  yesOption,
} from '../invocation/flags.js';
import { reasonForMiss } from '../invocation/misses.js';
import { openServers } from '../invocation/opening.js';
import type { CallOf, Verb } from '../invocation/verb.js';
import { chooseWriteFormat, describePlan, literally, planOptions, runAndPrint } from '../invocation/writing.js';
import { parseRowNames } from '../model/key.js';
import { mention } from '../model/secrets.js';
import type { Selection } from '../model/selector.js';
import { InputError } from '../support/errors.js';
import { escapeGlob, splitList } from '../support/glob.js';
import { quoted } from '../support/wording.js';
import { Table } from '../swss/tables/table.js';
import { beforeWriting } from '../swss/write/store-writer.js';

const command = () =>
  new Command('del')
    .summary('delete rows or fields')
    .description(
      'Delete rows, or fields of rows, and print what changed. A row that loses its last field stays, as an empty row. ' +
        'The status is 1 if a named row is absent; the other rows are still deleted.',
    )
    .argument('<TABLE>', "a table, or a whole Redis key such as 'PORT|Ethernet0'")
    .argument('[KEY...]', 'keys, taken literally')
    .option('--field <NAMES>', 'delete only these comma-separated fields', asList)
    .option('--glob', 'take the table and keys as globs; asks first')
    .option('--all', 'every row of the table, or of a comma list of tables; asks first')
    .addOption(yesOption())
    .option('--missing-ok', 'a row that is absent is no error')
    .addOption(dryRunOption())
    .addOption(viaOption());

export const delVerb: Verb = {
  command: command,
  examples: [
    ['swssctl del VLAN Vlan20', 'Delete a row'],
    ['swssctl del PORT Ethernet0 --field description', 'Delete a field'],
    ["swssctl del VLAN_MEMBER 'Vlan10|*' --glob --dry-run", 'See what a glob would delete'],
  ],
  run: del,
};

type Call = CallOf<typeof command>;

function selectionToDelete({ args, flags }: Call, separator: string): Selection {
  const hasKeys = parseRowNames(args[0], args.slice(1), separator).length > 0;
  if (flags.all && hasKeys) throw new InputError('--all deletes a whole table, so it takes no keys');
  if (!flags.all && !hasKeys)
    throw new InputError('the key is missing; name the rows, or give --all for the whole table');
  if (flags.glob) return selectionFrom(args, {});
  return flags.all ? { tables: splitList(args[0]).map(escapeGlob) } : literally(args);
}

async function del(call: Call): Promise<number> {
  const { args, flags, notices } = call;
  checkExactText(args);
  const format = chooseWriteFormat(call);
  const databases = await openServers(call, 'del');
  const { ref } = await beforeWriting(() => databases.onlyStore('del'));
  const table = new Table(databases, selectionToDelete(call, ref.separator));
  const isRange = flags.glob || flags.all;
  const plan = await table.planDel({ ...planOptions(call), fields: flags.field });
  if (plan.size === 0) notices.note(`nothing matches${await reasonForMiss(table, true)}`);
  if (isRange)
    await confirm(
      call,
      plan.size,
      `delete ${flags.field ? `${flags.field.join(', ')} from ` : ''}${describePlan(plan)}`,
    );
  const { absent, touched } = await runAndPrint(call, plan, format);
  const isLiteralGlob = !flags.glob && absent.some((redisKey) => /[*?]/.test(redisKey));
  const reason = isLiteralGlob
    ? '; keys are literal here, so add --glob for a pattern'
    : absent.length > 0
      ? await reasonForMiss(table, touched === 0)
      : '';
  if (absent.length === 0 || isRange || flags.missingOk) {
    if (touched === 0 && plan.size > 0) notices.aside('no change');
    return Exit.done;
  }
  notices.note(
    `no row ${absent.map((redisKey) => quoted(mention(redisKey, ref.separator))).join(', ')} in ${ref.db}${reason}`,
  );
  return Exit.no;
}
