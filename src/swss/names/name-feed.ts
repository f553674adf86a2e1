import { setImmediate } from 'node:timers/promises';
import { type Change, isMarker } from '../../model/change.js';
import { type Selection, Selector } from '../../model/selector.js';
import { ConditionVariable } from '../../support/condition-variable.js';
import { InputError } from '../../support/errors.js';
import type { Databases } from '../databases.js';
import type { LiveFeed } from '../source.js';

/** Follows the rows that give names in one kind of database, on every switch and in every namespace of a scope. */
export class NameFeed {
  readonly #feed: LiveFeed;
  readonly #wakeup = new ConditionVariable();
  /** By switch, whether the feed is in sync there. */
  readonly #inSync = new Map<string | undefined, boolean>();
  #ended = false;
  #failure: unknown;

  /** `learn` hears each row, and `onNews` each batch. */
  constructor(
    databases: Databases,
    db: string,
    selection: Selection,
    learn: (change: Change) => void,
    onNews: () => void,
  ) {
    const options = {
      initial: true,
      unchanged: false,
      raw: false,
      notifications: 'optional',
      notice: () => {},
      leftOut: () => {},
    } as const;
    this.#feed = databases
      .servers('following names')
      .follow(
        { ...databases.scope, databases: [db] },
        ({ ref }) => new Selector(selection, ref.separator),
        options,
      );
    void this.#read(learn, onNews);
  }

  async #read(learn: (change: Change) => void, onNews: () => void): Promise<void> {
    try {
      for (let items; (items = await this.#feed.next()); ) {
        for (const item of items) {
          if (isMarker(item)) this.#inSync.set(item.host, item.marker === 'SYNCED');
          else learn(item);
        }
        onNews();
        this.#wakeup.notifyAll();
      }
    } catch (error) {
      this.#failure = error;
    }
    this.#inSync.clear();
    this.#ended = true;
    this.#wakeup.notifyAll();
  }

  /** Resolves once a switch's names are known. Rejects if its server refuses them. */
  async listed(host: string | undefined): Promise<void> {
    await this.#wakeup.until(() => this.#ended || this.#inSync.get(host) === true);
    if (this.#failure && !(this.#failure instanceof InputError)) throw this.#failure;
  }

  /** Resolves once the names are no older than the call. */
  async catchUp(): Promise<void> {
    await this.#feed.catchUp();
    // What was queued is learned in this turn of the event loop.
    await setImmediate();
  }

  close(): void {
    this.#feed.close();
  }
}
