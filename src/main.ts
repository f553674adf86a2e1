// Signals, the standard streams and the exit status. No other file touches `process`.
import { setMaxListeners } from 'node:events';
import { createWriteStream, fstatSync, writeSync } from 'node:fs';
import type { Writable } from 'node:stream';
import { isatty } from 'node:tty';
import { describeBug, runCommandLine } from './cli/run.js';
import { Exit } from './commands/shared/context.js';
import { obtain } from './model/collections.js';
import { messageOf } from './model/errors.js';
import { Messages } from './output/messages.js';
import { type Sink, Writer } from './output/writer.js';
import { dropSubscribers } from './redis/subscription.js';

const SIGNAL_STATUS = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const;

const terminals = new Map<number, Writable>();

/**
 * Node's own terminal stream blocks the event loop on Ctrl-S, and the subscriber would go unread.
 * stdout and stderr share one stream for one terminal, which keeps their lines in order.
 */
function terminalStream(fd: number): Writable {
  return obtain(terminals, fstatSync(fd).rdev, () => createWriteStream('', { fd, autoClose: false }));
}

function sink(fd: 1 | 2): Sink {
  const standard = (): NodeJS.WriteStream => (fd === 1 ? process.stdout : process.stderr);
  const isTerminal = isatty(fd);
  return {
    isTerminal,
    open: () => (isTerminal ? terminalStream(fd) : standard()),
    columns: () => (isTerminal ? standard().columns || undefined : undefined),
  };
}

async function main(): Promise<number> {
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  let interruptedStatus: number | undefined;
  for (const [name, status] of Object.entries(SIGNAL_STATUS)) {
    // Only once, so that a second signal ends a process whose reader has stalled.
    process.once(name, () => {
      interruptedStatus ??= status;
      stop.abort();
    });
  }
  process.on('SIGTSTP', () => {
    dropSubscribers();
    process.kill(process.pid, 'SIGSTOP');
  });

  const stdout = new Writer(sink(1), () => stop.abort());
  const stderr = new Writer(sink(2));
  const messages = new Messages(stderr);
  let status = await runCommandLine(process.argv.slice(2), {
    stdout,
    stderr,
    messages,
    stdin: () => process.stdin,
    isInteractive: () => isatty(0) && isatty(2),
    env: process.env,
    executable: process.argv[1].startsWith('/') ? process.argv[1] : process.execPath,
    signal: stop.signal,
  });

  await stdout.flushed();
  if (stdout.readerLeft && (status === Exit.no || status === Exit.timeout)) status = Exit.done;
  else if (stdout.failure && !stdout.readerLeft) {
    messages.note(`cannot write the output: ${messageOf(stdout.failure)}`);
    status = Exit.output;
  }
  await messages.flushed();
  return interruptedStatus ?? status;
}

process.on('uncaughtException', (error) => {
  writeSync(2, `swssctl: ${describeBug(error, process.env)}\n`);
  process.exit(Exit.internal);
});

// All output has been taken by now, so nothing is cut, and no idle handle can keep the process alive.
void main().then((status) => process.exit(status));
