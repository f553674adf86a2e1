import { type Change, isMarker, redisKeyOf, type StreamItem } from '../../model/change.js';
import { ServerError } from '../../support/errors.js';
import type { LiveFeed } from '../source.js';
import type { Goal } from './goal.js';
import type { Verdict } from './judge.js';
import type { Jury } from './jury.js';

/** After a look at one moment, the server is left alone this many times as long. */
const REST_FACTOR = 10;
/** The most that a likely verdict waits for a look, and the least that a mere change does. */
const SECOND = 1000;
/** A single check gives up on rows that will not hold still after this many looks. */
const MAX_LOOKS_OF_ONE_CHECK = 6;

/** The SET that comes with a DEL whose row was back before it was read. It may have been one transaction. */
function replacementOf(change: Change, next: StreamItem | undefined): Change | undefined {
  if (change.row || !next || isMarker(next) || !next.row) return undefined;
  return next.ref === change.ref && redisKeyOf(next) === redisKeyOf(change) ? next : undefined;
}

/**
 * Follows a feed to a verdict. Rows are read at different times, so unless one read proves the verdict,
 * the stream only says when to look at all rows at one moment.
 */
export class Verdicts {
  readonly #feed: LiveFeed;
  readonly #goal: Goal;
  readonly #jury: Jury;
  readonly #switches: number;
  readonly #synced = new Set<string | undefined>();
  /** Whether anything has been read. */
  hasSeen = false;
  /** Whether the stream has shown a verdict, or any change, since the last look. */
  #isPromising = false;
  #hasChanged = false;
  #lookedAt = 0;
  #restMs = 0;

  constructor(feed: LiveFeed, goal: Goal, jury: Jury, switches: number) {
    this.#feed = feed;
    this.#goal = goal;
    this.#jury = jury;
    this.#switches = switches;
  }

  get isInSync(): boolean {
    return this.#synced.size === this.#switches;
  }

  #take(items: readonly StreamItem[]): Verdict | undefined {
    if (this.#feed.abandoned)
      throw new ServerError('unreachable', 'a switch was given up, so the conditions cannot be checked');
    for (const [i, item] of items.entries()) {
      if (!isMarker(item)) {
        const replacement = replacementOf(item, items[i + 1]);
        // A hash that a string replaces, or the reverse, was never even deleted.
        if (!replacement || replacement.type === item.type) this.#jury.apply(item);
        this.#hasChanged ||= item.cause !== 'initial';
        if (replacement) continue;
      } else if (item.marker === 'SYNCED') this.#synced.add(item.host);
      else this.#synced.delete(item.host);
      this.hasSeen ||= this.isInSync || !isMarker(item);
      if (!this.isInSync) continue;
      const verdict = this.#jury.sureVerdict;
      if (verdict) return verdict;
      this.#isPromising ||= this.#jury.apparentVerdict !== undefined;
    }
    return undefined;
  }

  async #look(): Promise<Verdict | undefined> {
    const startedAt = performance.now();
    this.#isPromising = this.#hasChanged = false;
    const moment = await this.#feed.moment(this.#goal.storedFields);
    const verdict = moment && (this.#take(moment.items) ?? this.#jury.verdictAt(moment.rows));
    this.hasSeen ||= verdict !== undefined;
    this.#isPromising ||= this.isInSync && this.#jury.apparentVerdict !== undefined;
    this.#lookedAt = performance.now();
    this.#restMs = this.isInSync ? (this.#lookedAt - startedAt) * REST_FACTOR : 0;
    return verdict;
  }

  /** Under constant writes the stream may never show a state that always holds, so any change earns a look. */
  get #msUntilLook(): number | undefined {
    if (!this.isInSync || this.#jury.isAlwaysSure || !(this.#isPromising || this.#hasChanged)) return undefined;
    const restMs = (this.#isPromising ? Math.min : Math.max)(this.#restMs, SECOND);
    return this.#lookedAt + restMs - performance.now();
  }

  /** Undefined if the feed ends first, or with `once`, if the first listing gives none. */
  async reach(once: boolean, onSynced: () => void): Promise<Verdict | undefined> {
    let verdict = await this.#look();
    for (let looks = 0; !verdict; ) {
      if (this.isInSync) onSynced();
      if (once && this.isInSync && (!this.#isPromising || looks >= MAX_LOOKS_OF_ONE_CHECK)) return undefined;
      const ms = this.#msUntilLook;
      if (ms !== undefined && ms <= 0) {
        looks++;
        verdict = await this.#look();
        continue;
      }
      const items = await this.#feed.next(ms);
      if (!items) return undefined;
      verdict = this.#take(items);
    }
    return verdict;
  }
}
