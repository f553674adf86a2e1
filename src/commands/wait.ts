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
import { after } from '../invocation/invocation.js';
import { hintIfEmpty } from '../invocation/misses.js';
import { openDatabases } from '../invocation/opening.js';
import { maskerFor } from '../invocation/printing.js';
import type { CallOf, Verb } from '../invocation/verb.js';
import { type Change, isMarker, type StreamItem } from '../model/change.js';
import { type Condition, parseCondition } from '../model/condition.js';
import { Selector } from '../model/selector.js';
import { where } from '../stages/where.js';
import { inBackground, onAbort } from '../support/async.js';
import { InputError, ServerError } from '../support/errors.js';
import { NamedRows } from '../swss/named-rows.js';
import { SubscriberStateTable } from '../swss/subscriber-state-table.js';
import { Observer } from '../swss/wait/observer.js';

const asConditions = parsedBy((text, previous: Condition[] | undefined) => [
  ...(previous ?? []),
  parseCondition(text),
]);

const command = () =>
  new Command('wait')
    .summary('block until a state holds')
    .description(
      'Check the rows now, then follow their changes until the conditions hold. A row that does not exist yet ' +
        'is waited for. With several rows, all must hold and at least one must exist.',
    )
    .argument('<TABLE>', "a glob, or a whole Redis key such as 'PORT|Ethernet0'")
    .addArgument(keysArgument())
    .addOption(matchOption())
    .addOption(excludeOption())
    .addOption(whereOption())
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

/** Rows written together are judged together. Only a row that was deleted and recreated is also judged in between. */
function isDecisionPoint(change: Change, next: StreamItem | undefined): boolean {
  return !next || isMarker(next) || (!change.row && next.key === change.key && next.table === change.table);
}

async function wait(call: CallOf<typeof command>): Promise<number> {
  const { args, flags, notices } = call;
  const kinds = new Set(flags.for.map(({ kind }) => kind));
  if (!flags.any && kinds.has('gone') && (kinds.has('exists') || kinds.has('field')))
    throw new InputError('--for gone cannot hold together with a condition that needs the row');
  const databases = await openDatabases(call);
  const table = new SubscriberStateTable(databases, selectionFrom(args, flags), {
    rescans: true,
    raw: flags.raw,
  });
  const { feed, selection } = table;
  onAbort(call.signal, () => table.close());
  if (flags.timeout) after(call, flags.timeout, () => table.close());

  let observer: Observer | undefined;
  let hinted: Promise<void> | undefined;
  const synced = new Set<string | undefined>();
  const switches = databases.source.hosts.length;
  const observe = (): Observer => {
    const named = new NamedRows(databases.scope);
    for (const { ref } of feed.stores) named.expect(ref, new Selector(selection, ref.separator));
    return new Observer(flags.for, flags.failOn ?? [], flags.any ?? false, named);
  };
  const tell = (headline: string, seen: Observer): void => {
    const [count, ...rows] = seen.lastSeen(maskerFor(call, 'pretty'), databases.areSeveral);
    for (const line of [`${headline}; ${count}`, ...rows]) notices.note(line);
  };

  waiting: for await (const items of where(...(flags.where ?? []))(table.changes())) {
    if (feed.abandoned)
      throw new ServerError('unreachable', 'a switch was given up, so the conditions cannot be checked');
    for (const [i, item] of items.entries()) {
      if (!isMarker(item)) (observer ??= observe()).apply(item);
      else if (item.marker === 'SYNCED') synced.add(item.host);
      else synced.delete(item.host);
      if (synced.size < switches || !(isMarker(item) || isDecisionPoint(item, items[i + 1]))) continue;

      observer ??= observe();
      if (observer.failedOn) {
        tell(`--fail-on ${observer.failedOn.text} held`, observer);
        return Exit.no;
      }
      if (observer.met) {
        if (!hinted) await hintIfEmpty(call, table);
        return table.missed ? Exit.server : Exit.done;
      }
      hinted ??= inBackground(hintIfEmpty(call, table));
      if (flags.timeout === 0) break waiting;
    }
  }

  if (call.signal.aborted) return Exit.done;
  await hinted;
  if (!observer) notices.note('timed out before the rows could be read');
  else tell(synced.size < switches ? 'timed out while out of sync' : 'timed out', observer);
  return Exit.timeout;
}
