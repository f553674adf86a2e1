import { Readable, Writable } from 'node:stream';
import type { Context, Invocation } from '../../invocation/invocation.js';
import { columnsOf, styleOf } from '../../invocation/printing.js';
import type { Style } from '../../output/style.js';
import { wrap } from '../../output/wrap.js';
import { Writer } from '../../output/writer.js';
import { planLoad } from '../../sources/load.js';
import { connect, open } from '../../sources/open.js';
import { onAbort, pause } from '../../support/async.js';
import { ConditionVariable } from '../../support/condition-variable.js';
import { shellWord } from '../../support/wording.js';
import type { Database } from '../../swss/databases.js';
import { startPrivateServer } from './private-server.js';

const BEAT_MS = 700;

/** A private server and a narrator. The user's address options are never looked at. */
export class Presenter {
  readonly socket: string;
  readonly style: Style;
  readonly #call: Invocation;

  private constructor(call: Invocation, socket: string) {
    this.#call = call;
    this.socket = socket;
    this.style = styleOf(call);
  }

  static async open(call: Invocation): Promise<Presenter> {
    const server = await startPrivateServer();
    call.defer(() => server.stop());
    return new Presenter(call, server.socket);
  }

  async database(db: string): Promise<Database> {
    const database = await connect({ socket: this.socket, db });
    this.#call.defer(() => database.close());
    return database;
  }

  /** Writes rows as `load` does, and shows nothing. */
  async load(tuples: readonly object[]): Promise<void> {
    const input = tuples.map((tuple) => Buffer.from(`${JSON.stringify(tuple)}\n`));
    const databases = await open({ socket: this.socket });
    try {
      await (await planLoad(databases, '-', { via: 'table', stdin: () => Readable.from(input) })).commit();
    } finally {
      await databases.close();
    }
  }

  write(text: string): Promise<void> {
    return this.#call.stdout.write(text);
  }

  /** Gives a person time to read. A pipe needs none. */
  async beat(): Promise<void> {
    await pause(this.#call.stdout.isTerminal ? BEAT_MS : 0, this.#call.signal);
  }

  async heading(text: string): Promise<void> {
    await this.beat();
    await this.write(`\n${this.style.strong(text)}\n`);
  }

  say(text: string): Promise<void> {
    const lines = [...wrap(text, Math.min(columnsOf(this.#call) ?? 100, 100))];
    return this.write(`${lines.map((line) => line.trimEnd()).join('\n')}\n`);
  }

  async showCommand(args: readonly string[], comment = ''): Promise<void> {
    await this.beat();
    await this.write(
      `${this.style.added('$')} swssctl ${args.map(shellWord).join(' ')}${this.style.quiet(comment)}\n`,
    );
  }

  #run(args: readonly string[], format: string, changes?: Partial<Context>): Promise<number> {
    return this.#call.run(
      ['-s', this.socket, '--color', this.#call.flags.color ?? 'auto', '-o', format, ...args],
      changes,
    );
  }

  /** Shows a command line and really runs it. */
  async run(args: readonly string[], format: string): Promise<void> {
    await this.showCommand(args);
    await this.#run(args, format);
  }

  /** Like the real stdout, but what is written goes to `take`. */
  #tappedOutput(take: (text: Buffer) => Promise<void>): Writer {
    const { stdout } = this.#call;
    const openSink = (): Writable =>
      new Writable({ write: (text: Buffer, _, done) => void take(text).then(() => done()) });
    return new Writer({ open: openSink, isTerminal: stdout.isTerminal, columns: () => stdout.columns });
  }

  /** Runs a command as if in another terminal, so that its own output is not seen. */
  async runElsewhere(args: readonly string[]): Promise<void> {
    await this.showCommand(args, '   # in another terminal');
    await this.#run(args, 'jsonl', { stdout: this.#tappedOutput(async () => {}) });
  }

  /** Starts a command that runs until it is stopped. `printed` waits for its next output. */
  async start(
    args: readonly string[],
    format: string,
  ): Promise<{ printed(): Promise<void>; stop(): Promise<void> }> {
    await this.showCommand(args);
    const [wakeup, stop] = [new ConditionVariable(), new AbortController()];
    const state = { hasNews: false, ended: false };
    const stdout = this.#tappedOutput(async (text) => {
      await this.#call.stdout.write(text);
      state.hasNews = true;
      wakeup.notifyAll();
    });
    onAbort(this.#call.signal, () => stop.abort());
    const running = this.#run(args, format, { stdout, signal: stop.signal, interrupt: stop.signal }).finally(
      () => {
        state.ended = true;
        wakeup.notifyAll();
      },
    );
    const handle = {
      printed: async () => {
        await wakeup.until(() => state.hasNews || state.ended);
        state.hasNews = false;
      },
      stop: async () => {
        stop.abort();
        await running;
      },
    };
    this.#call.defer(handle.stop);
    return handle;
  }
}
