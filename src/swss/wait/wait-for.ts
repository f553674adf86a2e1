import type { Change } from '../../model/change.js';
import type { Selection } from '../../model/selector.js';
import { toTuple, type Tuple } from '../../model/tuple/tuple.js';
import { inBackground, within } from '../../support/async.js';
import { InputError, reworded, ServerError } from '../../support/errors.js';
import { option, spellOptions } from '../../support/option-names.js';
import { refuseListOfKeys } from '../advice/elsewhere.js';
import { explainMiss } from '../advice/hints.js';
import type { Databases } from '../databases.js';
import type { LiveFeed, Notice } from '../source.js';
import type { AbsentRow } from '../tables/named-rows.js';
import { SubscriberStateTable } from '../tables/subscriber-state-table.js';
import { Goal, type GoalOptions } from './goal.js';
import type { Verdict } from './judge.js';
import { Jury } from './jury.js';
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
  /** Called once, when the present state has been checked and the wait goes on. */
  readonly onWaiting?: () => Promise<void> | void;
}

export interface WaitResult {
  readonly outcome: 'met' | 'failed' | 'timeout';
  /** The condition of `failOn` that held. */
  readonly failedOn: string | undefined;
  /** False if the time ran out during a listing or a reconnection, so that what follows may be stale. */
  readonly inSync: boolean;
  /** How many rows were last seen, or undefined if the time ran out before any could be read. */
  readonly rowCount: number | undefined;
  /** Among several switches or namespaces, those that stood in the way, each with its number of rows. */
  readonly behind: readonly { readonly where: string; readonly rowCount: number }[];
  /** The rows that were named but not there. */
  readonly absent: readonly AbsentRow[];
  /** Unless it was met: the rows that failed or stood in the way, with the fields that the conditions name. */
  readonly culprits: readonly Tuple[];
  /** The same, before they become tuples. */
  readonly culpritChanges: readonly Change[];
  /** The fields that the conditions name. */
  readonly fieldNames: readonly string[];
}

/** How long the end of a wait that has timed out is put off for a hint. */
const HINT_PATIENCE_MS = 1000;

/** Says what may be wrong with the selection or the fields, each thing once. It rejects if an absence would be a false answer. */
function adviser(table: SubscriberStateTable, goal: Goal, notice: Notice): (jury: Jury) => Promise<void> {
  const { databases, selection } = table;
  const said = new Set<string>();
  const explain = (): Promise<string | undefined> =>
    inBackground(explainMiss(databases, selection, { doubtsAbsence: goal.isMetByNothing ? 'globs' : 'names' }));
  const check = async (): Promise<unknown> =>
    Promise.all((await databases.reach()).stores.map((store) => refuseListOfKeys(databases, store, selection)));
  // An answer that may rest on absence is checked from the start, to save round trips.
  let early = goal.isMetByNothing ? explain() : undefined;
  const checked = inBackground(check());
  return async ({ all }) => {
    const spansTables = [...table.selectors.values()].some(({ tableGlobs }) => tableGlobs.length > 1);
    const isMissing = all.some(({ isMissingRows }) => isMissingRows);
    const [hint] = await Promise.all([early ?? (isMissing || spansTables ? explain() : undefined), checked]);
    early = undefined;
    const lead = all.every(({ rowCount }) => rowCount === 0) ? 'nothing matches yet: ' : '';
    for (const text of [
      isMissing && hint && lead + hint,
      ...all.map(({ census }) => census.complaint({ isWaiting: true })),
    ])
      if (text && !said.has(text) && said.add(text)) notice(text);
  };
}

function resultOf(
  verdict: Verdict | undefined,
  jury: Jury,
  verdicts: Verdicts,
  { fieldNames }: Goal,
): WaitResult {
  const failure = verdict === 'met' ? undefined : verdict;
  const inTheWay = [...jury.judges].filter(
    ([, { apparentVerdict }]) =>
      verdict !== 'met' && (failure ? apparentVerdict === failure : !apparentVerdict),
  );
  const culpritChanges = (inTheWay.length > 0 || verdict === 'met' ? inTheWay : [...jury.judges]).flatMap(
    ([, judge]) => judge.culprits(failure),
  );
  return {
    outcome: verdict === 'met' ? 'met' : failure ? 'failed' : 'timeout',
    failedOn: failure?.text,
    inSync: verdict !== undefined || verdicts.isInSync,
    rowCount: verdicts.hasSeen ? jury.all.reduce((sum, { rowCount }) => sum + rowCount, 0) : undefined,
    behind: jury.judges.size > 1 ? inTheWay.map(([where, { rowCount }]) => ({ where, rowCount })) : [],
    absent: jury.all.flatMap(({ absent }) => absent),
    get culprits() {
      return culpritChanges.map((change) => toTuple(change));
    },
    culpritChanges,
    fieldNames,
  };
}

/**
 * Waits until the selected rows meet the conditions. It ends only for a state that the database held at one moment.
 * A row that does not exist yet is waited for.
 */
export async function waitFor(
  databases: Databases,
  tables: string | readonly string[] | Selection,
  options: WaitOptions,
): Promise<WaitResult> {
  const { keys, timeout, signal, onNotice } = options;
  const goal = new Goal(options);
  const source = databases.servers('a wait');
  if (timeout !== undefined && !(timeout >= 0 && timeout <= MAX_TIMEOUT_MS))
    throw new InputError(`${option('timeout')} must be from 0 to ${MAX_TIMEOUT_MS} milliseconds`);
  databases.checkOpen();
  await databases.order.turn();
  const table = new SubscriberStateTable(databases, tables, { keys, onNotice, rescans: true, raw: true });
  const feed = table.feed as LiveFeed;
  const timer = timeout ? setTimeout(() => table.close(), timeout) : undefined;
  // A switch that is down is retried for ever, which a single check must not wait for.
  const lookout = timeout === 0 ? setInterval(() => feed.missedSome && table.close(), 100) : undefined;
  const done = new AbortController();
  let giveUp!: (reason: unknown) => void;
  const givenUp = inBackground(new Promise<never>((_, reject) => (giveUp = reject)));
  signal?.addEventListener('abort', () => giveUp(signal.reason), { signal: done.signal });
  try {
    signal?.throwIfAborted();
    const advise = adviser(table, goal, onNotice ? (text) => onNotice(spellOptions(text)) : databases.notice);
    await Promise.race([table.ready(), givenUp]);
    const jury = new Jury(goal, databases.scope, table.selectors);
    const verdicts = new Verdicts(feed, goal, jury, source.hosts.length);
    let advised: Promise<void> | undefined;
    const onSynced = (): void => void (advised ??= advise(jury).then(options.onWaiting)).catch(giveUp);
    const verdict = await Promise.race([
      feed.started ? verdicts.reach(timeout === 0, onSynced) : undefined,
      givenUp,
    ]);
    if (!verdict) databases.checkOpen();
    // A row may have been staged since the first hint.
    if (!verdict && timeout !== 0)
      await within(HINT_PATIENCE_MS, inBackground(Promise.resolve(advised && advise(jury))));
    else if (verdicts.hasSeen) await Promise.race([advised ?? advise(jury), givenUp]);
    if (!verdict && timeout === 0 && feed.missedSome)
      throw new ServerError(
        'unreachable',
        'a switch could not be reached, so the conditions cannot be checked',
      );
    if (verdict === 'met' && table.missed)
      throw reworded(
        table.missed,
        (text) => `the conditions hold only as far as they could be checked: ${text}`,
      );
    return resultOf(verdict, jury, verdicts, goal);
  } finally {
    done.abort();
    clearTimeout(timer);
    clearInterval(lookout);
    table.close();
  }
}
