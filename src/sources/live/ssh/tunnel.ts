import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { existsSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Writable } from 'node:stream';
import { promisify } from 'node:util';
import { ConditionVariable } from '../../../support/condition-variable.js';
import { codeOf, InputError, ServerError } from '../../../support/errors.js';
import { option } from '../../../support/option-names.js';
import { quoted } from '../../../support/wording.js';
import type { Address } from '../address.js';
import { loginFailure } from './failures.js';
import {
  ALLOW,
  INSPECT,
  KEEPER,
  LAUNCHER,
  REMOTE_COMMAND,
  SILENCE_SECONDS,
  SILENT_LAUNCHER,
  TAG,
} from './scripts.js';

/** A login can wait for several TACACS servers in turn. */
const START_DEADLINE_SECONDS = 30;
const REPLY_DEADLINE_MS = 15_000;
/** Heartbeats queue behind an upload, of which ssh takes 2 MB at once. */
const UPLOAD_SILENCE_SECONDS = 180;
const MAX_LOG = 4000;

const OPTIONS = [
  // For the next three, which came with OpenSSH 8.7. This replaces the user's own list, so it must cover that too.
  'IgnoreUnknown=*',
  'SessionType=default',
  'StdinNull=no',
  'ForkAfterAuthentication=no',
  // Rows shrink to a fraction, which a narrow link gains far more from than a wide one loses.
  'Compression=yes',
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

/** `silent` keeps ssh, and a jump host's ssh too, from asking anything. */
export interface TunnelOptions {
  readonly silent: boolean;
}

function privateFolder(): string {
  // A socket's whole path has about 100 bytes, and ssh expands or splits on some characters.
  const parent = /^[^%$[\]\\]*$/.test(tmpdir()) && Buffer.byteLength(tmpdir()) <= 60 ? tmpdir() : '/tmp';
  try {
    return mkdtempSync(join(parent, 'swssctl-'));
  } catch (error) {
    throw new InputError(
      `${option('ssh')} cannot make a folder for its sockets in ${quoted(parent)} (${codeOf(error)}); set TMPDIR to a folder that you can write to`,
    );
  }
}

/** One SSH connection, which reads files and forwards sockets into a folder that only this user can enter. */
export class Tunnel {
  readonly #destination: string;
  readonly #folder = privateFolder();
  readonly #control = join(this.#folder, 'control');
  readonly #child: ChildProcess;
  readonly #requests: Writable;
  readonly #wakeup = new ConditionVariable();
  readonly #replies = new Map<number, string>();
  readonly #forwards = new Map<string, Promise<string>>();
  /** What ssh has printed lately, and what the switch has printed that was no reply. */
  #log = '';
  #output = '';
  #login: Promise<void> | undefined;
  #received = 0;
  #asked = 0;
  #holds = 0;
  #exited = false;
  #outputEnded = false;
  #folderRemoved = false;

  constructor(destination: string, { silent }: TunnelOptions) {
    this.#destination = destination;
    const options = [...OPTIONS, ...(silent ? ['BatchMode=yes'] : [])].flatMap((setting) => ['-o', setting]);
    const args = ['-T', '-M', '-S', this.#control, ...options, '--', destination, REMOTE_COMMAND];
    const keeper = spawn('/bin/sh', ['-c', KEEPER, 'sh', this.#folder], {
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    const child = spawn('/bin/sh', ['-c', silent ? SILENT_LAUNCHER : LAUNCHER, 'sh', ...args], {
      // Only a process of our own group can ask for a password.
      detached: silent,
      stdio: [keeper.stdout, 'pipe', 'pipe'],
    });
    keeper.stdout.destroy();
    this.#child = child;
    this.#requests = keeper.stdin.on('error', () => {});
    child.stderr.on('data', (chunk) => {
      this.#log = (this.#log + chunk).slice(-MAX_LOG);
      this.#wakeup.notifyAll();
    });
    createInterface({ input: child.stdout }).on('line', (line) => {
      if (line.startsWith(TAG)) this.#replies.set(this.#received++, line.slice(TAG.length));
      else this.#output = `${this.#output}\n${line}`.slice(-MAX_LOG);
      this.#wakeup.notifyAll();
    });
    child.on('close', () => {
      this.#outputEnded = true;
      this.#wakeup.notifyAll();
    });
    for (const event of ['exit', 'error']) {
      child.on(event, () => {
        this.#exited = true;
        this.#requests.destroy();
        this.#wakeup.notifyAll();
      });
      keeper.on(event, () => {
        this.#folderRemoved = true;
        this.#wakeup.notifyAll();
      });
    }
  }

  get isOpen(): boolean {
    return !this.#exited;
  }

  /** All callers share one wait. Giving up closes the tunnel, which a second wait would take for the cause. */
  loggedIn(): Promise<void> {
    return (this.#login ??= this.#awaitScript());
  }

  /** The user may be typing a password, so the deadline starts when ssh makes its socket, after the login. */
  async #awaitScript(): Promise<void> {
    for (let seconds = 0; !(await this.#wakeup.within(1000, () => this.#received > 0 || this.#exited)); ) {
      if (!existsSync(this.#control) || ++seconds < START_DEADLINE_SECONDS) continue;
      void this.close();
      throw new ServerError(
        'unreachable',
        `${this.#destination} took the login, but did not start sh in ${seconds} s; is its shell a menu?`,
      );
    }
    if (this.#received > 0) return;
    await this.#wakeup.within(200, () => this.#outputEnded);
    throw loginFailure(this.#destination, {
      log: this.#log,
      output: this.#output,
      status: this.#child.exitCode,
    });
  }

  /** May be asked during the login, which saves a round trip. */
  async inspect(path: string): Promise<RemoteFile> {
    if (/[\n\0]/.test(path)) throw new InputError(`the remote path ${quoted(path)} holds a line break`);
    const turn = ++this.#asked;
    this.#requests.write(`${INSPECT}${path}\n`);
    await this.loggedIn();
    await this.#wakeup.within(REPLY_DEADLINE_MS, () => this.#replies.has(turn) || this.#exited);
    const [state, content = ''] = this.#replies.get(turn)?.split(' ') ?? [];
    this.#replies.delete(turn);
    if (state === 'file') return { state, bytes: Buffer.from(content, 'base64') };
    if (state === 'absent' || state === 'socket' || state === 'forbidden') return { state };
    throw this.#lost();
  }

  /** Lets the switch's end bear a long silence, until the returned function is called. */
  holdOpen(): () => void {
    const change = (by: number): void => {
      this.#holds += by;
      this.#requests.write(`${ALLOW}${this.#holds > 0 ? UPLOAD_SILENCE_SECONDS : SILENCE_SECONDS}\n`);
    };
    change(1);
    return () => change(-1);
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
      this.#control,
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
    await this.#wakeup.within(200, () => this.#log.includes('open failed') || this.#exited);
    const log = this.#log;
    this.#log = '';
    return log;
  }

  #lost(): ServerError {
    void this.close();
    return new ServerError('unreachable', `the ssh connection to ${this.#destination} was lost`);
  }

  async close(): Promise<void> {
    this.#child.kill();
    if (!(await this.#wakeup.within(1000, () => this.#exited))) this.#child.kill('SIGKILL');
    await this.#wakeup.until(() => this.#exited && this.#folderRemoved);
    // A jump host's ssh may hold these a little longer.
    this.#child.stdout?.destroy();
    this.#child.stderr?.destroy();
  }
}
