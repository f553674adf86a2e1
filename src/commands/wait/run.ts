import { type Change, isMarker, type StreamItem } from '../../model/change.js';
import { InputError, ServerError } from '../../model/errors.js';
import { splitKey } from '../../model/key.js';
import { Selector } from '../../model/selector.js';
import { inBackground } from '../../redis/failures.js';
import type { ChangeStream } from '../../swss/watch/change-stream.js';
import { Exit, type Invocation } from '../shared/context.js';
import { after, hintIfEmpty, onAbort, openStream } from '../shared/following.js';
import type { GlobalOptions } from '../shared/options.js';
import { maskerFor } from '../shared/reporting.js';
import { Targets } from '../shared/targets.js';
import { Observer } from './observer.js';
import type { WaitOptions } from './verb.js';

type Call = Invocation<GlobalOptions & WaitOptions>;

function observe({ args, options }: Call, targets: Targets, stream: ChangeStream): Observer {
  const namedKeys = stream.databases.flatMap(({ separator }) => Selector.parse(args, separator).namedKeys);
  return new Observer(
    options,
    [...new Set(namedKeys)],
    targets.switches.map(({ host }) => host),
  );
}

/** Rows written together are judged together. Only a row that was deleted and recreated is also judged in between. */
function isDecisionPoint(change: Change, next: StreamItem | undefined): boolean {
  return !next || isMarker(next) || (!change.row && next.key === change.key && next.table === change.table);
}

export async function runWait(call: Call): Promise<number> {
  const { args, options, messages } = call;
  const kinds = new Set(options.for.map(({ kind }) => kind));
  if (!options.any && kinds.has('gone') && (kinds.has('exists') || kinds.has('field'))) {
    throw new InputError('--for gone cannot hold together with a condition that needs the row');
  }
  const targets = await Targets.open(call);
  const stream = openStream(call, targets, { initial: true, unchanged: false, notifications: 'optional' });
  onAbort(call.signal, () => stream.close());
  if (options.timeout) after(call, options.timeout, () => stream.close());

  let observer: Observer | undefined;
  let hinted: Promise<void> | undefined;
  const synced = new Set<string | undefined>();
  const tell = (headline: string, seen: Observer): void => {
    const { table } = splitKey(args[0], stream.databases[0].separator);
    const [count, ...rows] = seen.lastSeen(table, maskerFor(call, 'pretty'), targets.areSeveral);
    for (const line of [`${headline}; ${count}`, ...rows]) messages.note(line);
  };

  waiting: for (let items; (items = await stream.next()); ) {
    if (stream.abandoned)
      throw new ServerError('unreachable', 'a switch was given up, so the conditions cannot be checked');
    for (const [i, item] of items.entries()) {
      if (!isMarker(item)) (observer ??= observe(call, targets, stream)).apply(item);
      else if (item.marker === 'SYNCED') synced.add(item.host);
      else synced.delete(item.host);
      if (synced.size < targets.switches.length || !(isMarker(item) || isDecisionPoint(item, items[i + 1])))
        continue;

      observer ??= observe(call, targets, stream);
      if (observer.failedOn) {
        tell(`--fail-on ${observer.failedOn.text} held`, observer);
        return Exit.no;
      }
      if (observer.met) {
        // `wait port Ethernet0 --for gone` is met at once, and most likely a mistake.
        if (!hinted) await hintIfEmpty(call, targets, stream);
        return targets.status;
      }
      hinted ??= inBackground(hintIfEmpty(call, targets, stream));
      if (options.timeout === 0) break waiting;
    }
  }

  if (call.signal.aborted) return Exit.done;
  await hinted;
  if (!observer) messages.note('timed out before the rows could be read');
  else tell(synced.size < targets.switches.length ? 'timed out while out of sync' : 'timed out', observer);
  return Exit.timeout;
}
