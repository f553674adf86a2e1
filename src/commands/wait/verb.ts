import { type Condition, parseCondition } from '../../model/condition.js';
import { asDuration, keysArgument, parsedBy } from '../shared/options.js';
import { Verb } from '../shared/verb.js';

export interface WaitOptions {
  readonly for: readonly Condition[];
  readonly failOn?: readonly Condition[];
  readonly any?: boolean;
  readonly timeout?: number;
}

const asConditions = parsedBy((text, previous: Condition[] | undefined) => [
  ...(previous ?? []),
  parseCondition(text),
]);

export function waitVerb(): Verb<WaitOptions> {
  return new Verb<WaitOptions>('wait')
    .summary('block until a state holds')
    .description(
      'Check the rows now, then follow their changes until the conditions hold. A row that does not exist yet ' +
        'is waited for. With several rows, all must hold and at least one must exist.',
    )
    .argument('<TABLE>', "a glob, or a whole Redis key such as 'PORT|Ethernet0'")
    .addArgument(keysArgument())
    .requiredOption(
      '--for <COND>',
      'exists, gone, FIELD=VALUE, FIELD!=VALUE, count=N or count>=N; repeat it for several',
      asConditions,
    )
    .option('--fail-on <COND>', 'exit 1 as soon as this holds for any row; may be repeated', asConditions)
    .option('--any', 'one row is enough')
    .option(
      '--timeout <DURATION>',
      'exit 124 after this long, and say what was last seen; 0 checks once',
      asDuration,
    )
    .examples(
      [
        'swssctl -d state wait PORT_TABLE Ethernet0 --for netdev_oper_status=up --timeout 30s',
        'Wait for a port to come up',
      ],
      ["swssctl wait VLAN_MEMBER 'Vlan10|*' --for 'count>=2'", 'Wait for two members of a VLAN'],
      ['swssctl wait VLAN Vlan99 --for gone', 'Wait for a row to be deleted'],
    )
    .runs(async (call) => (await import('./run.js')).runWait(call));
}
