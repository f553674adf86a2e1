import { type ChildProcessWithoutNullStreams, execFile, spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { ConditionVariable } from '../../../support/condition-variable.js';
import { InputError, ServerError } from '../../../support/errors.js';
import { MAX_CONFIG_BYTES } from '../../../support/small-file.js';
import { quoted, shellWord } from '../../../support/wording.js';
import type { Address } from '../address.js';
import { loginFailure } from './failures.js';

const TAG = 'swssctl:';
const REPLY_DEADLINE_MS = 15_000;

// The one remote command. Paths arrive on its input, so no shell ever parses them, and it ends when we do.
const REMOTE_SCRIPT = [
  `printf "\\n${TAG}ready\\n"`,
  'while IFS= read -r path',
  `do printf ${TAG}`,
  'if [ ! -e "$path" ]; then echo absent',
  'elif [ -S "$path" ]; then if [ -w "$path" ]; then echo socket; else echo forbidden; fi',
  'elif [ ! -r "$path" ] || [ -d "$path" ]; then echo forbidden',
  `else printf "file "; head -c ${MAX_CONFIG_BYTES + 1} < "$path" | base64 | tr -d "\\n"; echo; fi`,
  'done',
].join('; ');

// ssh must outlive Ctrl-C and Ctrl-Z, so that we can finish reading and close the remote subscriber.
// It stays in our process group all the same, to be able to ask for a password.
const LAUNCHER = 'trap "" INT TSTP; exec ssh "$@"';

const OPTIONS = [
  'ControlPersist=no',
  'ClearAllForwardings=yes',
  'RemoteCommand=none',
  'NumberOfPasswordPrompts=1',
  'ConnectTimeout=10',
  'ServerAliveInterval=5',
  'ServerAliveCountMax=3',
  // Failed forwards are reported at this level.
  'LogLevel=INFO',
];

export type RemoteFile =
  { readonly state: 'absent' | 'socket' | 'forbidden' } | { readonly state: 'file'; readonly bytes: Buffer };

/** One SSH connection, which reads files and forwards sockets into a folder that only this user can enter. */
export class Tunnel {
  /** What ssh has printed lately. */
  log = '';
  readonly #destination: string;
  readonly #folder = mkdtempSync(join(tmpdir(), 'swssctl-'));
  readonly #control = join(this.#folder, 'control');
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #wakeup = new ConditionVariable();
  readonly #replies = new Map<number, string>();
  readonly #forwards = new Map<string, Promise<string>>();
  #received = 0;
  #asked = 0;
  #exited = false;
  #logEnded = false;

  constructor(destination: string, { batch }: { batch: boolean }) {
    this.#destination = destination;
    const options = [...OPTIONS, ...(batch ? ['BatchMode=yes'] : [])].flatMap((option) => ['-o', option]);
    const args = [
      '-T',
      '-M',
      '-S',
      this.#controlArgument,
      ...options,
      '--',
      destination,
      `sh -c ${shellWord(REMOTE_SCRIPT)}`,
    ];
    this.#child = spawn('/bin/sh', ['-c', LAUNCHER, 'sh', ...args]);
    this.#child.stdin.on('error', () => {});
    this.#child.stderr.on('data', (chunk) => {
      this.log = (this.log + chunk).slice(-4000);
      this.#wakeup.notifyAll();
    });
    this.#child.stderr.on('close', () => {
      this.#logEnded = true;
      this.#wakeup.notifyAll();
    });
    createInterface({ input: this.#child.stdout }).on('line', (line) => {
      // A login script may print too.
      if (line.startsWith(TAG)) this.#replies.set(this.#received++, line.slice(TAG.length));
      this.#wakeup.notifyAll();
    });
    for (const event of ['exit', 'error']) {
      this.#child.on(event, () => {
        this.#exited = true;
        rmSync(this.#folder, { recursive: true, force: true });
        this.#wakeup.notifyAll();
      });
    }
  }

  /** ssh expands % in this path. */
  get #controlArgument(): string {
    return this.#control.replaceAll('%', '%%');
  }

  get isOpen(): boolean {
    return !this.#exited;
  }

  /** Has no deadline of its own, because the user may be typing a password. */
  async loggedIn(): Promise<void> {
    await this.#wakeup.until(() => this.#received > 0 || this.#exited);
    if (this.#received > 0) return;
    await this.#wakeup.within(200, () => this.#logEnded);
    throw loginFailure(this.#destination, this.log, this.#child.exitCode);
  }

  async inspect(path: string): Promise<RemoteFile> {
    if (/[\n\0]/.test(path)) throw new InputError(`the remote path ${quoted(path)} holds a line break`);
    const turn = ++this.#asked;
    this.#child.stdin.write(`${path}\n`);
    await this.#wakeup.within(REPLY_DEADLINE_MS, () => this.#replies.has(turn) || this.#exited);
    const [state, content = ''] = this.#replies.get(turn)?.split(' ') ?? [];
    this.#replies.delete(turn);
    if (state === 'file') return { state, bytes: Buffer.from(content, 'base64') };
    if (state === 'absent' || state === 'socket' || state === 'forbidden') return { state };
    throw this.#lost();
  }

  /** The local socket that leads to `address`. */
  forward(address: Address): Promise<string> {
    const remote = 'path' in address ? address.path : address.host;
    // ssh would expand or split on these, and would take a relative path for a host name.
    if (/[$[\]\\\n]/.test(remote) || ('path' in address && !remote.startsWith('/'))) {
      throw new InputError(
        `ssh cannot forward to ${quoted(remote)}; a remote socket needs an absolute path without $, \\ or brackets`,
      );
    }
    const target = 'path' in address ? `[${remote}]` : `[${remote}]:${address.port}`;
    const known = this.#forwards.get(target);
    if (known) return known;
    const local = join(this.#folder, `${this.#forwards.size}.sock`);
    // Without the user's config, whose own forwards would be set up too.
    const args = [
      '-F',
      '/dev/null',
      '-S',
      this.#controlArgument,
      '-O',
      'forward',
      '-L',
      `[${local}]:${target}`,
      'tunnel',
    ];
    const forwarded = promisify(execFile)('ssh', args, { timeout: REPLY_DEADLINE_MS }).then(
      () => local,
      () => Promise.reject(this.#lost()),
    );
    this.#forwards.set(target, forwarded);
    return forwarded;
  }

  /** Gives ssh a moment to say why it closed a forwarded connection, and takes what it said. */
  async takeForwardLog(): Promise<string> {
    await this.#wakeup.within(200, () => this.log.includes('open failed') || this.#exited);
    const { log } = this;
    this.log = '';
    return log;
  }

  #lost(): ServerError {
    void this.close();
    return new ServerError('unreachable', `the ssh connection to ${this.#destination} was lost`);
  }

  async close(): Promise<void> {
    this.#child.stdin.destroy();
    this.#child.kill();
    if (!(await this.#wakeup.within(1000, () => this.#exited))) this.#child.kill('SIGKILL');
    await this.#wakeup.until(() => this.#exited);
    // A jump host's ssh may hold these a little longer.
    this.#child.stdout.destroy();
    this.#child.stderr.destroy();
  }
}
