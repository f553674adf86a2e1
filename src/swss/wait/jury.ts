import { HOST_NAMESPACE } from '../../model/catalog.js';
import type { Change } from '../../model/change.js';
import type { DatabaseRef } from '../../model/database-ref.js';
import type { Scope } from '../../model/scope.js';
import type { Selector } from '../../model/selector.js';
import { groupBy } from '../../support/collections.js';
import type { RowAtMoment, Store } from '../source.js';
import { NamedRows } from '../tables/named-rows.js';
import type { Goal } from './goal.js';
import { Judge, type Verdict } from './judge.js';

/** One failure is enough, and success takes them all. */
function combined(verdicts: readonly (Verdict | undefined)[]): Verdict | undefined {
  return (
    verdicts.find((verdict) => verdict && verdict !== 'met') ??
    (verdicts.includes(undefined) ? undefined : verdicts[0])
  );
}

/** A judge for each switch, and for each namespace that was listed, because each must meet the conditions by itself. */
export class Jury {
  /** By `leaf1 asic0`, without the parts that do not apply. */
  readonly judges = new Map<string, Judge>();
  readonly #judgeOf = new Map<DatabaseRef, Judge>();

  constructor(goal: Goal, scope: Scope, selectors: ReadonlyMap<Store, Selector>) {
    const listsNamespaces = typeof scope.namespaces === 'object';
    const placeOf = ({ host, namespace = HOST_NAMESPACE }: DatabaseRef): string =>
      [host, listsNamespaces && namespace].filter(Boolean).join(' ');
    for (const [place, own] of groupBy(selectors, ([{ ref }]) => placeOf(ref))) {
      const named = new NamedRows(scope);
      const judge = new Judge(goal, named, own.length === 1 && own[0][1].exactKeys?.length === 1);
      this.judges.set(place, judge);
      for (const [{ ref }, selector] of own) {
        named.expect(ref, selector);
        this.#judgeOf.set(ref, judge);
      }
    }
  }

  get all(): Judge[] {
    return [...this.judges.values()];
  }

  apply(change: Change): void {
    this.#judgeOf.get(change.ref)?.apply(change);
  }

  get apparentVerdict(): Verdict | undefined {
    return combined(this.all.map((judge) => judge.apparentVerdict));
  }

  get isAlwaysSure(): boolean {
    return this.judges.size === 1 && this.all[0].isAlwaysSure;
  }

  /** That several succeed together takes a look at one moment. */
  get sureVerdict(): Verdict | undefined {
    const verdict = combined(this.all.map((judge) => judge.sureVerdict));
    return verdict === 'met' && this.judges.size > 1 ? undefined : verdict;
  }

  /** If there is a verdict, it is the last. */
  verdictAt(rows: readonly RowAtMoment[]): Verdict | undefined {
    const byJudge = groupBy(rows, ({ name }) => this.#judgeOf.get(name.ref));
    const verdict = combined(this.all.map((judge) => judge.verdictAt(byJudge.get(judge) ?? [])));
    if (verdict) for (const [judge, own] of byJudge) judge?.endAt(own);
    return verdict;
  }
}
