import { pause } from '../../support/async.js';
import { ServerError } from '../../support/errors.js';

const FIRST_DELAY_MS = 50;
const MAX_DELAY_MS = 2000;

export interface Reconnection {
  readonly signal: AbortSignal;
  /** Hears each new reason for failing, and may throw to give up. */
  readonly onFailure: (error: ServerError) => void;
}

/**
 * Runs `attempt` again after each server error: at once the first time, then with growing delays.
 * The attempt calls `recovered` when all is well again.
 */
export async function keepTrying<T>(
  attempt: (recovered: () => void) => Promise<T>,
  { signal, onFailure }: Reconnection,
): Promise<T> {
  let failures = 0;
  let lastReason = '';
  for (;;) {
    const started = performance.now();
    try {
      return await attempt(() => {
        failures = 0;
        lastReason = '';
      });
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof ServerError) || error.fault === 'ssh-login') throw error;
      if (error.text !== lastReason) onFailure(error);
      lastReason = error.text;
    }
    // Even the first retry keeps a small distance, so a server that drops us on sight is not hammered.
    const delay =
      failures === 0 ? started + FIRST_DELAY_MS - performance.now() : FIRST_DELAY_MS * 2 ** (failures - 1);
    failures++;
    if (delay > 0) await pause(Math.min(delay, MAX_DELAY_MS), signal);
  }
}
