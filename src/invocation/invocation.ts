import type { Readable } from 'node:stream';
import type { Notices } from '../output/notices.js';
import type { Writer } from '../output/writer.js';
import type { GlobalFlags } from './flags.js';

/** Everything outside that a command may touch. */
export interface Context {
  readonly stdout: Writer;
  readonly stderr: Writer;
  readonly notices: Notices;
  readonly stdin: () => Readable;
  readonly isStdinFile: () => boolean;
  /** Undefined unless stdout is a regular file. */
  readonly stdoutFileSize: () => number | undefined;
  /** Whether a person is there to answer a question. */
  readonly isInteractive: () => boolean;
  /** Whether the process has a controlling terminal, whatever its streams are. */
  readonly hasTerminal: () => boolean;
  /** Whether SIGHUP is ignored, as under nohup. */
  readonly outlivesHangUp: () => boolean;
  /** Sends a signal to a process, or with a negative id to a group. */
  readonly kill: (pid: number, signal: NodeJS.Signals) => void;
  /** What that person types. Undefined without a terminal. */
  readonly keyboard: () => Readable | undefined;
  readonly env: NodeJS.ProcessEnv;
  /** The path that starts this program. */
  readonly executable: string;
  /** Aborted by a signal such as Ctrl-C, or by the reader of stdout leaving. */
  readonly signal: AbortSignal;
  /** Aborted by a signal only. Work that matters without a reader goes by this. */
  readonly interrupt: AbortSignal;
}

/** One run of one command. */
export interface Invocation<Flags = object> extends Context {
  readonly args: readonly string[];
  readonly flags: GlobalFlags & Flags;
  /** Runs `cleanup` when the command ends, however it ends. */
  defer(cleanup: () => Promise<void> | void): void;
  /** Runs another command line with the same streams, and none of the environment's addresses. */
  run(args: readonly string[], changes?: Partial<Context>): Promise<number>;
}

/** A timer that ends with the command. */
export function after(call: Invocation, ms: number, listener: () => void): NodeJS.Timeout {
  const timer = setTimeout(listener, ms);
  call.defer(() => clearTimeout(timer));
  return timer;
}
