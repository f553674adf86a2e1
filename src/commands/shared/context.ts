import type { Readable } from 'node:stream';
import type { Messages } from '../../output/messages.js';
import type { Writer } from '../../output/writer.js';

export const Exit = {
  done: 0,
  no: 1,
  usage: 2,
  server: 3,
  internal: 70,
  output: 74,
  timeout: 124,
} as const;

/** Everything outside that a command may touch. */
export interface Context {
  readonly stdout: Writer;
  readonly stderr: Writer;
  readonly messages: Messages;
  readonly stdin: () => Readable;
  /** Whether a person is there to answer a question. */
  readonly isInteractive: () => boolean;
  readonly env: NodeJS.ProcessEnv;
  /** The path that starts this program. */
  readonly executable: string;
  /** Aborted by Ctrl-C, SIGTERM, or the reader of stdout leaving. */
  readonly signal: AbortSignal;
}

/** One run of one command. */
export interface Invocation<Options> extends Context {
  readonly args: readonly string[];
  readonly options: Options;
  /** Runs `cleanup` when the command ends, however it ends. */
  defer(cleanup: () => Promise<void> | void): void;
  /** Runs another command line with the same streams, and none of the environment's addresses. */
  run(args: readonly string[]): Promise<number>;
}
