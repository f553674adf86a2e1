import { type OpenOptions, openSource } from '../sources/open.js';
import type { Prompts } from '../sources/options.js';
import { InputError } from '../support/errors.js';
import { readSmallFile } from '../support/small-file.js';
import { quoted } from '../support/wording.js';
import { Databases } from '../swss/databases.js';
import type { Invocation } from './invocation.js';

type Call = Pick<Invocation, 'flags' | 'env' | 'interrupt' | 'notices' | 'defer' | 'isInteractive' | 'stdin'>;

async function readPem(flag: string, path: string | undefined): Promise<string | undefined> {
  if (path === undefined) return undefined;
  const bytes = await readSmallFile(path);
  if (!bytes) throw new InputError(`${flag}: there is no file ${quoted(path)}`);
  return bytes.toString();
}

async function openOptions({ flags, env, interrupt }: Call): Promise<OpenOptions> {
  const tls = {
    ca: await readPem('--tls-ca', flags.tlsCa),
    cert: await readPem('--tls-cert', flags.tlsCert),
    key: await readPem('--tls-key', flags.tlsKey),
  };
  const addressed = flags.socket !== undefined || flags.ssh !== undefined;
  return {
    socket: flags.socket,
    url: flags.url ?? (addressed ? undefined : env.SWSSCTL_URL || undefined),
    dbConfig: flags.dbConfig,
    separator: flags.separator,
    user: flags.user,
    password: env.REDISCLI_AUTH || undefined,
    tls: Object.values(tls).some((pem) => pem !== undefined) ? tls : undefined,
    ssh: flags.ssh,
    signal: interrupt,
  };
}

/** The databases that the global flags name. Nothing is reached yet, and they close with the command. */
export async function openDatabases(call: Call, prompts?: Prompts): Promise<Databases> {
  const { flags, notices, stdin } = call;
  prompts ??= (flags.ssh?.length ?? 0) > 1 && call.isInteractive() ? 'in-turn' : 'allowed';
  const source = await openSource(await openOptions(call), { prompts, stdin, notice: notices.note });
  const databases = new Databases(source, { databases: flags.db, namespaces: flags.namespace }, notices.note);
  call.defer(() => databases.close());
  return databases;
}
