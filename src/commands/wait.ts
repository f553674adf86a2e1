import { Command } from '@commander-js/extra-typings';
import { Exit } from '../invocation/exit-status.js';
import {
  asDuration,
  excludeOption,
  keysArgument,
  matchOption,
  parsedBy,
  selectionFrom,
  whereOption,
} from '../invocation/flags.js';
import { openServers } from '../invocation/opening.js';
import { maskerFor } from '../invocation/printing.js';
import type { CallOf, Verb } from '../invocation/verb.js';
import { shortAttribute } from '../model/asic.js';
import type { Change } from '../model/change.js';
import { parseCondition } from '../model/condition.js';
import { refLabel } from '../model/database-ref.js';
import { fieldsMeantBy } from '../model/field-filter.js';
import { withoutListMark } from '../model/fields.js';
import { toMap } from '../model/row.js';
import type { Masker } from '../model/secrets.js';
import { sortIntoTables } from '../model/table-order.js';
import { InputError } from '../support/errors.js';
import { counted, grouped } from '../support/wording.js';
import { waitFor, type WaitResult } from '../swss/wait/wait-for.js';

const MAX_SHOWN = 10;

const asConditions = parsedBy((text, previous: string[] | undefined) => [
  ...(previous ?? []),
  parseCondition(text).text,
]);

const command = () =>
  new Command('wait')
    .summary('block until a state holds')
    .description(
      'Check the rows now, then follow their changes until the conditions hold. A row that does not exist yet ' +
        'is waited for. With several rows, all must hold and at least one must exist. ' +
        'Each switch must meet them by itself.',
    )
    .argument('[TABLE]', "a glob, or a whole Redis key such as 'PORT|Ethernet0'; needed without --match")
    .addArgument(keysArgument())
    .addOption(matchOption())
    .addOption(excludeOption())
    .addOption(whereOption())
    .requiredOption(
      '--for <COND>',
      'what to wait for: exists, gone, a test of each row such as oper_status=up (also != ~GLOB < <= > >=), ' +
        'or of their number such as count>=2; if repeated, all must hold',
      asConditions,
    )
    .option('--fail-on <COND>', 'exit 1 as soon as this holds for any row; may be repeated', asConditions)
    .option('--any', 'one row is enough')
    .option(
      '--timeout <DURATION>',
      'exit 124 after this long, and say what was last seen; 0 checks once',
      asDuration,
    );

export const waitVerb: Verb = {
  command: command,
  examples: [
    [
      'swssctl -d state wait PORT_TABLE Ethernet0 --for netdev_oper_status=up --timeout 30s',
      'Wait for a port to come up',
    ],
    ["swssctl wait VLAN_MEMBER 'Vlan10|*' --for 'count>=2'", 'Wait for two members of a VLAN'],
    ['swssctl wait VLAN Vlan99 --for gone', 'Wait for a row to be deleted'],
  ],
  run: wait,
};

/** A line for each of the first few rows that are absent, or that failed or stood in the way. */
function describeRows(result: WaitResult, masker: Masker | undefined, labelled: boolean): string[] {
  const { absent, culpritChanges, fieldNames } = result;
  const describe = (seen: Change): string => {
    const { ref, table, key, row = [] } = masker?.change(seen) ?? seen;
    const fields = fieldNames.flatMap((name) => {
      const meant = [...toMap(fieldsMeantBy(name)(row))].slice(0, MAX_SHOWN);
      return meant.length > 0
        ? meant.map(([field, value]) => `${shortAttribute(field) ?? withoutListMark(field)}=${value}`)
        : `no ${name}`;
    });
    const name = [labelled && refLabel(ref), table, key].filter(Boolean).join(' ');
    return `${name}: ${[...new Set(fields)].join(' ') || 'exists'}`;
  };
  const lines = [
    ...absent
      .slice(0, MAX_SHOWN)
      .map(
        (row) =>
          `${[labelled && row.where, row.table, masker?.key(row) ?? row.key].filter(Boolean).join(' ')}: absent`,
      ),
    ...sortIntoTables([...culpritChanges])
      .flat()
      .slice(0, MAX_SHOWN)
      .map(describe),
  ];
  const more = absent.length + culpritChanges.length - lines.length;
  const places = result.behind.map(({ where, rowCount }) => `${where}: ${counted(rowCount, 'row')}`);
  return [...places, ...lines, ...(more > 0 ? [`and ${grouped(more)} more`] : [])];
}

async function wait(call: CallOf<typeof command>): Promise<number> {
  const { args, flags, notices, interrupt } = call;
  if (args.length === 0 && !flags.match) throw new InputError('name a table, or give --match');
  const databases = await openServers(call, 'wait');
  const result = await waitFor(databases, selectionFrom(args, flags), {
    for: flags.for,
    failOn: flags.failOn,
    where: flags.where,
    any: flags.any,
    timeout: flags.timeout,
    signal: interrupt,
    onWaiting: () => (flags.timeout === 0 ? undefined : databases.rest()),
  });
  if (result.outcome === 'met') return Exit.done;
  if (result.rowCount === undefined) notices.note('timed out before the rows could be read');
  else {
    const timedOut = result.inSync ? 'timed out' : 'timed out while out of sync';
    const headline = result.failedOn ? `--fail-on ${result.failedOn} held` : timedOut;
    notices.note(`${headline}; last saw ${counted(result.rowCount, 'row')}`);
    for (const line of describeRows(result, maskerFor(call, 'pretty'), databases.areSeveral))
      notices.note(`  ${line}`);
  }
  return result.failedOn ? Exit.no : Exit.timeout;
}
