import { setTimeout as sleep } from 'node:timers/promises';

/** Lets tasks wait for a condition on shared state. Whoever changes the state rings. */
export class Bell {
  #waiters: (() => void)[] = [];

  readonly ring = (): void => {
    if (this.#waiters.length === 0) return;
    const waiters = this.#waiters;
    this.#waiters = [];
    for (const wake of waiters) wake();
  };

  /** Throws if `signal` is aborted at a ring. Unlike Promise.race, it leaves nothing behind on a long run. */
  async until(condition: () => boolean, signal?: AbortSignal): Promise<void> {
    for (;;) {
      signal?.throwIfAborted();
      if (condition()) return;
      await new Promise<void>((wake) => this.#waiters.push(wake));
    }
  }

  /** Waits at most `ms`, and says whether the condition came to hold. */
  async within(ms: number, condition: () => boolean, signal?: AbortSignal): Promise<boolean> {
    let expired = false;
    const timer = setTimeout(() => {
      expired = true;
      this.ring();
    }, ms);
    try {
      await this.until(() => expired || condition(), signal);
      return condition();
    } finally {
      clearTimeout(timer);
    }
  }
}

/** Sleeps, and throws the signal's own reason if it is aborted. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => signal.throwIfAborted());
}
