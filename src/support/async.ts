import { setTimeout as sleep } from 'node:timers/promises';
import { ConditionVariable } from './condition-variable.js';

/** Sleeps, and throws the signal's own reason if it is aborted. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => signal.throwIfAborted());
}

/** For a promise that is awaited later or never: its failure must not count as unhandled meanwhile. */
export function inBackground<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

/** Calls `listener` once, when the signal is aborted or at once if it already is. */
export function onAbort(signal: AbortSignal, listener: () => void): void {
  if (signal.aborted) listener();
  else signal.addEventListener('abort', listener, { once: true });
}

export async function collect<T>(batches: AsyncIterable<readonly T[]>, signal?: AbortSignal): Promise<T[]> {
  const items: T[] = [];
  for await (const batch of batches) {
    signal?.throwIfAborted();
    for (const item of batch) items.push(item);
  }
  return items;
}

/**
 * Keeps reading `source` while the caller works, up to `limit` by `sizeOf`, and hands over all that has
 * come. Items that came before a failure are handed over before it. `signal` ends it even while the source is silent.
 */
export async function* gathered<T>(
  source: AsyncIterable<T>,
  sizeOf: (item: T) => number,
  limit: number,
  signal?: AbortSignal,
): AsyncGenerator<T[]> {
  const wakeup = new ConditionVariable();
  signal?.addEventListener('abort', wakeup.notifyAll);
  const state = { ready: [] as T[], size: 0, ended: false, abandoned: false };
  const reading = inBackground(
    (async () => {
      for await (const item of source) {
        state.ready.push(item);
        state.size += sizeOf(item);
        wakeup.notifyAll();
        await wakeup.until(() => state.size < limit || state.abandoned);
        if (state.abandoned) return;
      }
    })().finally(() => {
      state.ended = true;
      wakeup.notifyAll();
    }),
  );
  try {
    for (;;) {
      await wakeup.until(() => state.ready.length > 0 || state.ended, signal);
      if (state.ready.length === 0) return await reading;
      const ready = state.ready.splice(0);
      state.size = 0;
      wakeup.notifyAll();
      yield ready;
    }
  } finally {
    signal?.removeEventListener('abort', wakeup.notifyAll);
    state.abandoned = true;
    wakeup.notifyAll();
  }
}

/** The promise's value, or undefined if `ms` passes first. */
export async function within<T>(ms: number, promise: Promise<T>): Promise<T | undefined> {
  if (ms <= 0) return undefined;
  let timer: NodeJS.Timeout | undefined;
  try {
    return await Promise.race([
      promise,
      new Promise<undefined>((resolve) => (timer = setTimeout(() => resolve(undefined), ms))),
    ]);
  } finally {
    clearTimeout(timer);
  }
}
