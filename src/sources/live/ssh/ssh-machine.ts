import { inBackground } from '../../../support/async.js';
import { InputError, isFault, ServerError } from '../../../support/errors.js';
import { option } from '../../../support/option-names.js';
import { MAX_CONFIG_BYTES, tooLarge } from '../../../support/small-file.js';
import { quoted } from '../../../support/wording.js';
import type { Prompts } from '../../options.js';
import { type Address, addressLabel } from '../address.js';
import type { Machine } from '../machine.js';
import type { Route } from '../redis/instance.js';
import { forwardingAdvice, forwardFailure } from './failures.js';
import { type RemoteFile, Tunnel } from './tunnel.js';

/** Nothing that ssh could take for an option, or that a ProxyCommand's shell could act on. */
const DESTINATION = /^(\w[\w.@+-]*@)?[\w:][\w.:%+-]*$/;

/** Questions from two ssh processes on one terminal would be mixed up, so logins take turns there. */
let terminalTurn: Promise<unknown> = Promise.resolve();

export interface SshOptions {
  readonly prompts: Prompts;
  readonly signal: AbortSignal | undefined;
}

/** A switch behind the system's OpenSSH. A tunnel that has dropped is opened again when it is next needed. */
export class SshMachine implements Machine {
  readonly #destination: string;
  readonly #options: SshOptions;
  #tunnel: Tunnel | undefined;
  #login: Promise<Tunnel> | undefined;
  #needsTerminal = false;
  #closed = false;

  constructor(destination: string, options: SshOptions) {
    if (!DESTINATION.test(destination)) {
      throw new InputError(
        `${option('ssh')} needs [USER@]HOST, not ${quoted(destination)}; set a port or other options in ~/.ssh/config`,
      );
    }
    this.#destination = destination;
    this.#options = options;
  }

  /** `onStart` gets each tunnel of a login that this call begins, before that login is over. */
  #connect(onStart?: (tunnel: Tunnel) => void): Promise<Tunnel> {
    if (this.#login) return this.#login;
    if (this.#tunnel?.isOpen) return Promise.resolve(this.#tunnel);
    return (this.#login = this.#logIn(onStart).finally(() => (this.#login = undefined)));
  }

  /** Among several switches, all try at once without questions, and only those that need the terminal queue for it. */
  async #logIn(onStart?: (tunnel: Tunnel) => void): Promise<Tunnel> {
    const { prompts } = this.#options;
    if (prompts !== 'in-turn') return this.#start(prompts === 'never', onStart);
    try {
      if (!this.#needsTerminal) return await this.#start(true, onStart);
    } catch (error) {
      if (!isFault(error, 'ssh-login')) throw error;
      this.#needsTerminal = true;
    }
    const login = terminalTurn.then(() => this.#start(false, onStart));
    terminalTurn = login.catch(() => {});
    return login;
  }

  async #start(silent: boolean, onStart?: (tunnel: Tunnel) => void): Promise<Tunnel> {
    const { signal } = this.#options;
    signal?.throwIfAborted();
    if (this.#closed) throw new ServerError('lost', `the ssh connection to ${this.#destination} is closed`);
    const tunnel = (this.#tunnel = new Tunnel(this.#destination, { silent }));
    onStart?.(tunnel);
    const giveUp = (): void => void tunnel.close();
    signal?.addEventListener('abort', giveUp);
    try {
      await tunnel.loggedIn();
      return tunnel;
    } finally {
      signal?.removeEventListener('abort', giveUp);
      signal?.throwIfAborted();
    }
  }

  async readFile(path: string): Promise<Buffer | undefined> {
    let asked: Promise<RemoteFile> | undefined;
    const tunnel = await this.#connect((starting) => {
      asked = inBackground(starting.inspect(path));
    });
    const file = await (asked ?? tunnel.inspect(path));
    if (file.state === 'absent') return undefined;
    if (file.state !== 'file')
      throw new InputError(`cannot read ${path} on ${this.#destination}: not a file that this user may read`);
    if (file.bytes.length > MAX_CONFIG_BYTES) throw tooLarge(path);
    return file.bytes;
  }

  route(address: Address): Route {
    if ('host' in address && address.tls)
      throw new InputError(`${option('ssh')} cannot go with rediss://; use redis:// or a socket`);
    return {
      label: `${addressLabel(address)} on ${this.#destination}`,
      open: async () => ({ path: await (await this.#connect()).forward(address) }),
      explainClose: () => this.#explainClose(address),
      holdOpen: () => this.#tunnel?.holdOpen(),
    };
  }

  async #explainClose(address: Address): Promise<string | undefined> {
    const tunnel = this.#tunnel;
    const reason = tunnel && forwardFailure(await tunnel.takeForwardLog(), address);
    if (!tunnel?.isOpen) return 'the ssh connection was lost';
    if (!('path' in address)) return reason;
    const { state } = await tunnel.inspect(address.path);
    if (state === 'forbidden') return "permission denied; the user needs the socket's group (redis on SONiC)";
    if (state !== 'socket') return 'no such socket, so no Redis is running there';
    return reason?.includes('disabled')
      ? reason
      : `no Redis answers there, or ssh forwarding is disabled; ${forwardingAdvice(address)}`;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#tunnel?.close();
  }
}
