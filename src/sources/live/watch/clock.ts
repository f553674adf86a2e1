/** Time, as the watch sees it. */
export interface Clock {
  /** Milliseconds that never jump, for durations. */
  now(): number;
  /** Milliseconds since the epoch, for the times of changes. */
  date(): number;
  /** Gives a function that cancels the timer. */
  after(ms: number, listener: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => performance.now(),
  date: Date.now,
  after(ms, listener) {
    const timer = setTimeout(listener, ms);
    return () => clearTimeout(timer);
  },
};
