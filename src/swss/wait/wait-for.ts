import type { Change } from '../../model/change.js';
import type { Selection } from '../../model/selector.js';
import { toTuple, type Tuple } from '../../model/tuple/tuple.js';
import { InputError, reworded, ServerError } from '../../support/errors.js';
import { option, spellOptions } from '../../support/option-names.js';
import type { Databases } from '../databases.js';
import { type AbsentRow, NamedRows } from '../tables/named-rows.js';
import { SubscriberStateTable } from '../tables/subscriber-state-table.js';
import { Goal, type GoalOptions } from './goal.js';
import { Judge, type Verdict } from './judge.js';
import { Misses } from './misses.js';
import { Verdicts } from './verdicts.js';

const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export interface WaitOptions extends GoalOptions {
  /** Globs for the keys to judge. By default, all. */
  readonly keys?: readonly string[];
  /** Milliseconds. 0 checks once, and by default there is no limit. */
  readonly timeout?: number;
  /** Rejects the wait with the signal's reason. */
  readonly signal?: AbortSignal;
  /** Hears of lost connections, slower modes, and why nothing may match. */
  readonly onNotice?: (message: string) => void;
  /** @internal Called when the hints no longer need the stores' connections. */
  readonly onHinted?: () => Promise<void>;
}

export interface WaitResult {
  readonly outcome: 'met' | 'failed' | 'timeout';
  /** The condition of `failOn` that held. */
  readonly failedOn: string | undefined;
  /** False if the time ran out during a listing or a reconnection, so that what follows may be stale. */
  readonly inSync: boolean;
  /** How many rows were last seen, or undefined if the time ran out before any could be read. */
  readonly rowCount: number | undefined;
  /** The rows that were named but not there. */
  readonly absent: readonly AbsentRow[];
  /** Unless it was met: the rows that failed or stood in the way, with the fields that the conditions name. */
  readonly culprits: readonly Tuple[];
  /** @internal */
  readonly culpritChanges: readonly Change[];
  /** @internal */
  readonly fieldNames: readonly string[];
}

async function judgeOf(table: SubscriberStateTable, goal: Goal): Promise<Judge> {
  const { databases, feed } = table;
  const named = new NamedRows(databases.scope);
  const selectors = await Promise.all(feed.stores.map(async (store) => table.selectorOf(store)));
  for (const [i, { ref }] of feed.stores.entries()) named.expect(ref, selectors[i]);
  return new Judge(goal, named, selectors.length === 1 && selectors[0].exactKeys?.length === 1);
}

/** The verdict, with a word on rows that are missing. An absence is not believed in the wrong database. */
async function reachWithHints(
  verdicts: Verdicts,
  judge: Judge,
  misses: Misses,
  { timeout, onHinted }: WaitOptions,
): Promise<Verdict | undefined> {
  const isMissing = (): boolean => judge.rowCount === 0 || judge.absent.length > 0;
  const lead = (): string => (judge.rowCount === 0 ? 'nothing matches yet: ' : '');
  const lookIntoMisses = async (): Promise<void> => {
    if (!judge.hasHadRows || misses.spanTables) await misses.refuseWrongDatabase();
    if (!judge.hasHadRows || judge.absent.length > 0) await misses.explain(lead());
  };
  let looking: Promise<void> | undefined;
  const verdict = await new Promise<Verdict | undefined>((resolve, reject) => {
    const onSynced = (): void => {
      if (looking) return;
      looking = lookIntoMisses();
      looking.then(() => misses.settled().then(timeout === 0 ? undefined : onHinted)).catch(reject);
    };
    verdicts.reach(timeout === 0, onSynced).then(resolve, reject);
  });
  if (verdict || timeout === 0) await (looking ?? (verdicts.hasSeen ? lookIntoMisses() : undefined));
  else if (looking && isMissing()) await misses.explainAgain(lead());
  await misses.settled();
  return verdict;
}

/**
 * Waits until the selected rows meet the conditions. It ends only for a state that the database held at
 * one moment. A row that does not exist yet is waited for.
 */
export async function waitFor(
  databases: Databases,
  tables: string | readonly string[] | Selection,
  options: WaitOptions,
): Promise<WaitResult> {
  const { keys, timeout, signal, onNotice } = options;
  const goal = new Goal(options);
  if (databases.source.isSaved)
    throw new InputError(`saved rows never change, so a wait cannot go with ${option('from')}`);
  if (timeout !== undefined && !(timeout >= 0 && timeout <= MAX_TIMEOUT_MS))
    throw new InputError(`${option('timeout')} must be from 0 to ${MAX_TIMEOUT_MS} milliseconds`);
  databases.checkOpen();
  await databases.order.turn();
  const notice = onNotice ? (text: string) => onNotice(spellOptions(text)) : databases.notice;
  const table = new SubscriberStateTable(databases, tables, { keys, onNotice, rescans: true, raw: true });
  const timer = timeout ? setTimeout(() => table.close(), timeout) : undefined;
  // A switch that is down is retried for ever, which a single check must not wait for.
  const lookout = timeout === 0 ? setInterval(() => table.feed.missedSome && table.close(), 100) : undefined;
  const done = new AbortController();
  const aborted = new Promise<never>((_, reject) =>
    signal?.addEventListener('abort', () => reject(signal.reason), { signal: done.signal }),
  );
  try {
    signal?.throwIfAborted();
    const misses = new Misses(table, notice, goal.isMetByNothing);
    if (goal.isMetByNothing) misses.begin();
    await Promise.race([table.ready(), aborted]);
    const judge = await judgeOf(table, goal);
    const verdicts = new Verdicts(table.feed, goal, judge, databases.source.hosts.length);
    const reached = table.feed.started ? reachWithHints(verdicts, judge, misses, options) : undefined;
    const verdict = await Promise.race([reached, aborted]);
    if (!verdict) databases.checkOpen();
    if (!verdict && timeout === 0 && table.feed.missedSome)
      throw new ServerError(
        'unreachable',
        'a switch could not be reached, so the conditions cannot be checked',
      );
    if (verdict === 'met' && table.missed)
      throw reworded(
        table.missed,
        (text) => `the conditions hold only as far as they could be checked: ${text}`,
      );
    const failure = verdict === 'met' ? undefined : verdict;
    const culpritChanges = verdict === 'met' ? [] : judge.culprits(failure);
    return {
      outcome: verdict === 'met' ? 'met' : failure ? 'failed' : 'timeout',
      failedOn: failure?.text,
      inSync: verdict !== undefined || verdicts.isInSync,
      rowCount: verdicts.hasSeen ? judge.rowCount : undefined,
      absent: judge.absent,
      get culprits() {
        return culpritChanges.map((change) => toTuple(change, false));
      },
      culpritChanges,
      fieldNames: goal.fieldNames,
    };
  } finally {
    done.abort();
    clearTimeout(timer);
    clearInterval(lookout);
    table.close();
  }
}
