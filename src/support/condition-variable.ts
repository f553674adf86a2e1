/** Lets tasks wait for a condition on shared state. Whoever changes the state calls `notifyAll`. */
export class ConditionVariable {
  #waiters: (() => void)[] = [];

  readonly notifyAll = (): void => {
    if (this.#waiters.length === 0) return;
    const waiters = this.#waiters;
    this.#waiters = [];
    for (const wake of waiters) wake();
  };

  /** Throws if `signal` is aborted when it is woken. Unlike Promise.race, it leaves nothing behind on a long run. */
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
      this.notifyAll();
    }, ms);
    try {
      await this.until(() => expired || condition(), signal);
      return condition();
    } finally {
      clearTimeout(timer);
    }
  }
}
