import { Exit } from '../../invocation/exit-status.js';
import { after, type Invocation } from '../../invocation/invocation.js';
import { onAbort } from '../../support/async.js';
import { InputError, ServerError } from '../../support/errors.js';
import type { SubscriberStateTable } from '../../swss/tables/subscriber-state-table.js';
import type { ShellCommand } from './shell-command.js';

/** How long an exit waits for a resync or a reconnection that is under way. */
const EXIT_PATIENCE_MS = 1000;
const DURING_PATIENCE_MS = 30_000;
/** The changes of `--during` have settled after this long without one. orchagent's timers make pauses of up to 1.8 s. */
const SETTLE_MS = 2000;
/** Counters never settle, so the wait ends after this many periods. */
const MAX_PERIODS = 10;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

type Call = Invocation<{ count?: number; timeout?: number; debounce?: number; during?: string }>;

/** When a watch ends, and with which status: by a signal, `--timeout`, `--count`, or the command of `--during`. */
export class Ending {
  readonly #call: Call;
  readonly #table: SubscriberStateTable;
  #command: Promise<ShellCommand> | undefined;
  #commandStatus: number | undefined;
  #quiet: NodeJS.Timeout | undefined;
  #finished: Promise<boolean> | undefined;
  /** Why the watch did not wait for more. */
  #unseen: string | undefined;
  #timedOut = false;
  #sawChange = false;

  constructor(call: Call, table: SubscriberStateTable) {
    const { flags } = call;
    this.#call = call;
    this.#table = table;
    if (flags.timeout) after(call, flags.timeout, () => this.#timeOut());
    // A command is left to finish when the reader leaves: half a config change is worse than none.
    onAbort(flags.during === undefined ? call.signal : call.interrupt, () => {
      this.#terminateCommand(false);
      if (call.stdout.failure) table.close();
      else this.#finish(EXIT_PATIENCE_MS);
    });
  }

  /** The rows have been listed, so every later change will be seen. */
  onReady(): void {
    const { flags, interrupt } = this.#call;
    if (flags.timeout === 0) this.#timeOut();
    if (flags.during === undefined || this.#timedOut || interrupt.aborted) return;
    const commandLine = flags.during;
    this.#command = import('./shell-command.js').then(
      ({ ShellCommand }) => new ShellCommand(commandLine, this.#call),
    );
    void this.#command.then(async ({ ended }) => this.#settle(await ended));
  }

  onChange(): void {
    this.#sawChange = true;
    this.#quiet?.refresh();
  }

  #settle(status: number): void {
    if (this.#finished) return;
    this.#commandStatus = status;
    const settleMs = this.#call.flags.debounce ?? SETTLE_MS;
    const finishAfter = (ms: number, why: string): NodeJS.Timeout =>
      after(this.#call, Math.min(ms, LONGEST_TIMER_MS), () => {
        this.#unseen ??= `stopped ${why.replace('%', `${ms / 1000} s`)}, so later effects are not shown; --debounce sets a longer wait`;
        this.#finish(DURING_PATIENCE_MS);
      });
    this.#quiet = finishAfter(settleMs, 'after % without a change');
    finishAfter(settleMs * MAX_PERIODS, '% after the command, amid changes');
  }

  #finish(patienceMs: number): void {
    this.#finished ??= this.#table.finish(patienceMs, { cutsListing: true });
  }

  #timeOut(): void {
    this.#timedOut = true;
    if (this.#commandStatus !== undefined)
      this.#unseen ??= 'stopped at --timeout, so later effects are not shown';
    this.#terminateCommand(true);
    this.#finish(EXIT_PATIENCE_MS);
  }

  #terminateCommand(force: boolean): void {
    const terminated = this.#command?.then((command) => command.terminate({ force }));
    this.#call.defer(() => terminated);
  }

  /** Once the stream has ended, with `printed` tuples. */
  async status(printed: number): Promise<number> {
    const { flags, notices, signal, interrupt } = this.#call;
    const { feed, missed } = this.#table;
    const status = this.#commandStatus;
    if (interrupt.aborted || printed === flags.count || (signal.aborted && flags.during === undefined))
      return Exit.done;
    if (this.#timedOut && (flags.count !== undefined || (flags.during !== undefined && status === undefined)))
      return Exit.timeout;
    if (!feed.started) throw new ServerError('unreachable', '--timeout passed before the server answered');
    if (status !== undefined && !this.#timedOut && !(await this.#finished))
      throw new ServerError(
        'lost',
        `the command ended with status ${status}, but the server was lost, so changes may be missing`,
      );
    if (status !== undefined && !this.#sawChange) notices.aside('nothing changed');
    if (this.#unseen) notices.note(this.#unseen);
    if (status) return status;
    if (missed) return missed instanceof InputError ? Exit.usage : Exit.server;
    if (feed.missedSome) return Exit.server;
    // A recording can end before --count is met.
    return flags.count === undefined ? Exit.done : Exit.no;
  }
}
