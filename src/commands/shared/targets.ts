import { DEFAULT_DATABASE } from '../../model/catalog.js';
import { placeLabel } from '../../model/change.js';
import { InputError, reworded, ServerError } from '../../model/errors.js';
import { quoted } from '../../model/wording.js';
import type { Database } from '../../swss/database.js';
import { localMachine } from '../../targets/machine.js';
import type { Prompts } from '../../targets/ssh/ssh-machine.js';
import { Switch, type SwitchOptions } from '../../targets/switch.js';
import { Exit, type Invocation } from './context.js';
import type { GlobalOptions } from './options.js';

type Call = Pick<
  Invocation<GlobalOptions>,
  'options' | 'env' | 'signal' | 'messages' | 'defer' | 'isInteractive'
>;

export function isSeveral(list: string | undefined): boolean {
  return list !== undefined && (list.includes(',') || list.toLowerCase() === 'all');
}

async function readPem(flag: string, path: string | undefined): Promise<string | undefined> {
  if (path === undefined) return undefined;
  const bytes = await localMachine.readFile(path);
  if (!bytes) throw new InputError(`${flag}: there is no file ${quoted(path)}`);
  return bytes.toString();
}

async function switchOptions({ options, env, signal }: Call): Promise<SwitchOptions> {
  const tls = {
    ca: await readPem('--tls-ca', options.tlsCa),
    cert: await readPem('--tls-cert', options.tlsCert),
    key: await readPem('--tls-key', options.tlsKey),
  };
  const addressed = options.socket !== undefined || options.ssh !== undefined;
  return {
    socket: options.socket,
    url: options.url ?? (addressed ? undefined : env.SWSSCTL_URL || undefined),
    dbConfig: options.dbConfig,
    separator: options.separator,
    user: options.user,
    password: env.REDISCLI_AUTH || undefined,
    tls: Object.values(tls).some((pem) => pem !== undefined) ? tls : undefined,
    signal,
  };
}

/** The switches, namespaces and databases that the global options name. */
export class Targets {
  readonly switches: readonly Switch[];
  readonly #call: Call;
  #missed = false;

  private constructor(call: Call, switches: readonly Switch[]) {
    this.#call = call;
    this.switches = switches;
  }

  static async open(call: Call, prompts?: Prompts): Promise<Targets> {
    const shared = await switchOptions(call);
    const destinations = [...new Set(call.options.ssh)];
    const hosts = destinations.map((destination) => destination.slice(destination.lastIndexOf('@') + 1));
    const hostsDiffer = new Set(hosts).size === hosts.length;
    prompts ??= destinations.length > 1 && call.isInteractive() ? 'in-turn' : 'allowed';
    const switches = await Promise.all(
      destinations.length === 0
        ? [Switch.create(shared)]
        : destinations.map((ssh, i) =>
            Switch.create({ ...shared, ssh }, prompts, hostsDiffer ? hosts[i] : ssh),
          ),
    );
    for (const device of switches) call.defer(() => device.close());
    return new Targets(call, switches);
  }

  /** Whether rows may come from more than one database, and so need a label. */
  get areSeveral(): boolean {
    const { db, namespace } = this.#call.options;
    return this.switches.length > 1 || isSeveral(db) || isSeveral(namespace);
  }

  /** The status of a reader that has otherwise done its work. */
  get status(): number {
    return this.#missed ? Exit.server : Exit.done;
  }

  readonly leftOut = (message: string, error?: ServerError): void => {
    this.#missed ||= error !== undefined;
    this.#call.messages.note(message);
  };

  select(device: Switch): Promise<Database[]> {
    const { db, namespace } = this.#call.options;
    return device.select(db, namespace, this.leftOut);
  }

  /** Visits each database in turn. Among several, one that fails is reported and the others go on. */
  async forEachDatabase(visit: (database: Database, device: Switch) => Promise<void>): Promise<void> {
    const selections = await Promise.allSettled(this.switches.map((device) => this.select(device)));
    const failures = selections.flatMap((selection) =>
      selection.status === 'rejected' ? [selection.reason as unknown] : [],
    );
    if (failures.length === selections.length && (failures.length === 1 || failures[0] instanceof InputError))
      throw failures[0];
    for (const [i, selection] of selections.entries()) {
      const device = this.switches[i];
      if (selection.status === 'rejected') this.#miss(selection.reason, device.host);
      for (const database of selection.status === 'fulfilled' ? selection.value : []) {
        try {
          await visit(database, device);
        } catch (error) {
          if (!this.areSeveral || !(error instanceof ServerError)) throw error;
          this.#miss(error, placeLabel(database.place));
        }
      }
    }
  }

  #miss(error: unknown, what: string | undefined): void {
    if (!(error instanceof ServerError || error instanceof InputError)) throw error;
    this.#missed = true;
    this.#call.messages.note(`${error.message}; ${what} is missing from the output`);
  }

  onlySwitch(verb: string): Switch {
    if (this.switches.length > 1) throw new InputError(`${verb} takes one switch; give --ssh once`);
    return this.switches[0];
  }

  async onlyDatabase(verb: string): Promise<Database> {
    const { db, namespace } = this.#call.options;
    const device = this.onlySwitch(verb);
    if (isSeveral(db))
      throw new InputError(`${verb} takes one database; give -d one name, such as ${DEFAULT_DATABASE}`);
    if (isSeveral(namespace)) throw new InputError(`${verb} takes one namespace; give -n one name`);
    return device.database(db, namespace);
  }
}

/** Runs the part of a write that comes before the first byte is changed. */
export async function beforeWriting<T>(step: () => Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    throw error instanceof ServerError
      ? reworded(error, (message) => `${message}; nothing was written`)
      : error;
  }
}
