import { shellWord } from '../../model/wording.js';
import type { Style } from '../../output/style.js';
import { wrap } from '../../output/width.js';
import { startPrivateServer } from '../../redis/private-server.js';
import { pause } from '../../swss/bell.js';
import type { Database } from '../../swss/database.js';
import { connect } from '../../targets/connect.js';
import type { Invocation } from '../shared/context.js';
import type { GlobalOptions } from '../shared/options.js';
import { columnsOf, styleOf } from '../shared/reporting.js';

const BEAT_MS = 700;

/** A private server and a narrator. The user's address options are never looked at. */
export class Stage {
  readonly socket: string;
  readonly style: Style;
  readonly #call: Invocation<GlobalOptions>;

  private constructor(call: Invocation<GlobalOptions>, socket: string) {
    this.#call = call;
    this.socket = socket;
    this.style = styleOf(call);
  }

  static async open(call: Invocation<GlobalOptions>): Promise<Stage> {
    const server = await startPrivateServer();
    call.defer(() => server.stop());
    return new Stage(call, server.socket);
  }

  async database(db: string): Promise<Database> {
    const database = await connect({ socket: this.socket, db });
    this.#call.defer(() => database.close());
    return database;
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
    const lines = wrap(text, Math.min(columnsOf(this.#call) ?? 100, 100));
    return this.write(`${lines.map((line) => line.trimEnd()).join('\n')}\n`);
  }

  async showCommand(args: readonly string[], comment = ''): Promise<void> {
    await this.beat();
    await this.write(
      `${this.style.added('$')} swssctl ${args.map(shellWord).join(' ')}${this.style.quiet(comment)}\n`,
    );
  }

  /** Shows a command line and really runs it. */
  async run(args: readonly string[], format: string): Promise<void> {
    await this.showCommand(args);
    await this.#call.run([
      '-s',
      this.socket,
      '--color',
      this.#call.options.color ?? 'auto',
      '-o',
      format,
      ...args,
    ]);
  }
}
