import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { fstatSync } from 'node:fs';
import { constants } from 'node:os';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import type { Context } from '../../invocation/invocation.js';
import { inBackground, within } from '../../support/async.js';

/** A command that ignores SIGTERM for this long is killed. */
const GRACE_MS = 1000;

function signalQuietly(pid: number, signal: NodeJS.Signals, { kill }: Context): void {
  try {
    kill(pid, signal);
  } catch {
    // It has ended, or belongs to another user by now.
  }
}

/** A command line under /bin/sh. Its output goes to stderr, so that stdout holds only tuples. */
export class ShellCommand {
  /** Resolves with the exit status. */
  readonly ended: Promise<number>;
  readonly #context: Context;
  readonly #child: ChildProcess;
  /** Set instead of a process group, which would lose the terminal that ssh and sudo ask for passwords on. */
  readonly #mark: string | undefined;

  constructor(commandLine: string, context: Context) {
    this.#context = context;
    this.#mark = context.hasTerminal() ? `${Date.now()}${Math.random()}` : undefined;
    // A child makes the pipe that it inherits block, for us too, and a full one would then stop the watch.
    const stderr = fstatSync(2);
    const isRelayed = stderr.isFIFO() || stderr.isSocket();
    const output = isRelayed ? 'pipe' : 2;
    // Node does not hand on what nohup has set.
    const launcher = context.outlivesHangUp() ? ['-c', 'trap "" HUP; exec "$0" "$@"', '/bin/sh'] : [];
    this.#child = spawn('/bin/sh', [...launcher, '-c', '--', commandLine], {
      env: { ...context.env, SWSSCTL_DURING: this.#mark },
      stdio: ['inherit', output, output],
      detached: this.#mark === undefined,
    });
    for (const stream of [this.#child.stdout, this.#child.stderr])
      if (stream) void inBackground(this.#relay(stream));
    this.ended = new Promise((resolve) => {
      this.#child.on('error', () => resolve(126));
      this.#child.on('exit', (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
    });
  }

  async #relay(stream: Readable): Promise<void> {
    for await (const chunk of stream as AsyncIterable<Uint8Array>) await this.#context.stderr.write(chunk);
  }

  /** The ids that reach the command and all that it started. */
  async #targets(): Promise<number[]> {
    const { pid } = this.#child;
    if (pid === undefined) return [];
    if (this.#mark === undefined) return [-pid];
    const listing = await promisify(execFile)('ps', ['axeww', '-o', 'pid=,ppid=,command='], {
      maxBuffer: Infinity,
    }).catch(() => {});
    const targets = new Set((this.#child.exitCode ?? this.#child.signalCode) === null ? [pid] : []);
    const processes = (listing?.stdout.split('\n') ?? []).map((line) => {
      const [id, parent] = line.trim().split(/\s+/, 2).map(Number);
      return { id, parent, isMarked: line.includes(`SWSSCTL_DURING=${this.#mark}`) };
    });
    for (const { id, isMarked } of processes) if (isMarked) targets.add(id);
    // One that has cleared its environment is still known by its parent.
    for (const target of targets)
      for (const { id, parent } of processes) if (parent === target) targets.add(id);
    return [...targets];
  }

  /** Ends the command with everything that it started. With `force`, whatever is left then gets SIGKILL. */
  async terminate({ force }: { force: boolean }): Promise<void> {
    for (const target of await this.#targets()) signalQuietly(target, 'SIGTERM', this.#context);
    if (!force) return;
    await within(GRACE_MS, this.ended);
    for (const target of await this.#targets()) signalQuietly(target, 'SIGKILL', this.#context);
  }
}
