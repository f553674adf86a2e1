import { type ChildProcess, spawn } from 'node:child_process';
import { constants } from 'node:os';

/** Changes have settled when there has been none for this long. */
const SETTLE_MS = 1000;
/** Counters never settle, so the wait ends after this many periods. */
const MAX_PERIODS = 10;

/** The command of `--during`, and the wait for its changes to settle. */
export class During {
  /** The command's exit status, once it has ended. */
  status: number | undefined;
  readonly #child: ChildProcess;
  #quiet: NodeJS.Timeout | undefined;
  #limit: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(command: string, env: NodeJS.ProcessEnv, debounceMs: number | undefined, onSettled: () => void) {
    const settleMs = debounceMs ?? SETTLE_MS;
    // Its output goes to stderr, so that stdout holds only tuples.
    this.#child = spawn('/bin/sh', ['-c', '--', command], { env, stdio: ['inherit', 2, 2] });
    const ended = (status: number): void => {
      if (this.#stopped) return;
      this.status = status;
      this.#quiet = setTimeout(onSettled, settleMs);
      this.#limit = setTimeout(onSettled, Math.min(settleMs * MAX_PERIODS, 2 ** 31 - 1));
    };
    this.#child.on('error', () => ended(126));
    this.#child.on('exit', (code, signal) => ended(code ?? 128 + (signal ? constants.signals[signal] : 0)));
  }

  sawChange(): void {
    this.#quiet?.refresh();
  }

  /** Without `kill`, a command that is still running is left to finish: half a config change is worse than none. */
  stop({ kill }: { kill: boolean }): void {
    this.#stopped = true;
    clearTimeout(this.#quiet);
    clearTimeout(this.#limit);
    this.#quiet = undefined;
    if (kill) this.#child.kill();
  }
}
