// Signals, the standard streams and the exit status. No other file touches `process`.
import { setMaxListeners } from 'node:events';
import { closeSync, createWriteStream, fstatSync, openSync, writeSync } from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import { isatty, ReadStream } from 'node:tty';
import { describeBug, runCommandLine } from './cli/run.js';
import { Exit } from './invocation/exit-status.js';
import { asFlag } from './invocation/spelling.js';
import { Notices } from './output/notices.js';
import { type Sink, Writer } from './output/writer.js';
import { dropSubscribers } from './sources/live/redis/subscription.js';
import { obtain } from './support/collections.js';
import { messageOf } from './support/errors.js';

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

function openTerminal(): number | undefined {
  try {
    return openSync('/dev/tty', 'r');
  } catch {
    return undefined;
  }
}

function hasTerminal(): boolean {
  const fd = openTerminal();
  if (fd !== undefined) closeSync(fd);
  return fd !== undefined;
}

/** A load's input may be a pipe, so its question goes to the controlling terminal. A script with stderr elsewhere is not asked. */
function keyboard(): Readable | undefined {
  const fd = isatty(2) ? openTerminal() : undefined;
  return fd === undefined ? undefined : new ReadStream(fd);
}

/** Node undoes nohup's "ignore SIGHUP" before we can see it. What is left of nohup is that it took the terminal's streams away. */
function isDetachedFromTerminal(): boolean {
  return !isatty(1) && !isatty(2) && (!isatty(0) || process.platform === 'darwin');
}

async function main(): Promise<number> {
  const stop = new AbortController();
  const interrupt = new AbortController();
  setMaxListeners(0, stop.signal, interrupt.signal);
  let interruptedStatus: number | undefined;
  for (const name of ['SIGHUP', 'SIGINT', 'SIGTERM'] as const) {
    if (name === 'SIGHUP' && isDetachedFromTerminal()) {
      process.on(name, () => {});
      continue;
    }
    // Only once, so that a second signal ends a process whose reader has stalled.
    process.once(name, () => {
      interruptedStatus ??= Exit[name];
      interrupt.abort();
      stop.abort();
    });
  }
  process.on('SIGTSTP', () => {
    dropSubscribers();
    process.kill(process.pid, 'SIGSTOP');
  });

  const stdout = new Writer(sink(1), () => stop.abort());
  const stderr = new Writer(sink(2));
  const notices = new Notices(stderr, asFlag);
  process.on('uncaughtException', (error) => {
    writeSync(2, `swssctl: ${describeBug(error, process.env, notices)}\n`);
    process.exit(Exit.internal);
  });
  let status = await runCommandLine(process.argv.slice(2), {
    stdout,
    stderr,
    notices,
    stdin: () => process.stdin,
    isStdinFile: () => fstatSync(0).isFile(),
    stdoutFileSize: () => (fstatSync(1).isFile() ? fstatSync(1).size : undefined),
    isInteractive: () => isatty(0) && isatty(2),
    hasTerminal,
    outlivesHangUp: isDetachedFromTerminal,
    kill: (pid, signal) => void process.kill(pid, signal),
    keyboard,
    env: process.env,
    executable: process.argv[1].startsWith('/') ? process.argv[1] : process.execPath,
    signal: stop.signal,
    interrupt: interrupt.signal,
  });

  await stdout.flushed();
  if (stdout.failure && !stdout.readerLeft) {
    notices.note(`cannot write the output: ${messageOf(stdout.failure)}`);
    status = Exit.output;
  }
  await notices.flushed();
  return interruptedStatus ?? status;
}

// All output has been taken by now, so nothing is cut, and no idle handle can keep the process alive.
void main().then((status) => process.exit(status));
