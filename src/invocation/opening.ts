import { type OpenOptions, openSource, type Surroundings } from '../sources/open.js';
import { InputError } from '../support/errors.js';
import { readSmallFile } from '../support/small-file.js';
import { grouped, quoted } from '../support/wording.js';
import { Databases } from '../swss/databases.js';
import type { Invocation } from './invocation.js';

type Call = Pick<Invocation, 'flags' | 'env' | 'interrupt' | 'notices' | 'defer' | 'isInteractive' | 'stdin'>;

async function readPem(
  flag: string,
  path: string | undefined,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (path === undefined) return undefined;
  const bytes = await readSmallFile(path, signal);
  if (!bytes) throw new InputError(`${flag}: there is no file ${quoted(path)}`);
  return bytes.toString();
}

async function openOptions({ flags, env, interrupt }: Call): Promise<OpenOptions> {
  const tls = {
    ca: await readPem('--tls-ca', flags.tlsCa, interrupt),
    cert: await readPem('--tls-cert', flags.tlsCert, interrupt),
    key: await readPem('--tls-key', flags.tlsKey, interrupt),
  };
  if (env.SWSSCTL_DEMO && !flags.from) {
    // Start-up files may have pointed SWSSCTL_URL, or an alias, at a real switch.
    const isOwn = [
      flags.socket ?? env.SWSSCTL_DEMO,
      flags.url?.replace('unix://', '') ?? env.SWSSCTL_DEMO,
    ].every((path) => path === env.SWSSCTL_DEMO);
    if (flags.ssh || !isOwn)
      throw new InputError("this is the demo's shell, which reaches no other server; leave it with exit");
    [flags, env] = [{ ...flags, socket: env.SWSSCTL_DEMO, url: undefined }, {}];
  }
  const addressed = flags.socket !== undefined || flags.ssh !== undefined || flags.from !== undefined;
  return {
    socket: flags.socket,
    url: flags.url ?? (addressed ? undefined : env.SWSSCTL_URL || undefined),
    dbConfig: flags.dbConfig,
    separator: flags.separator,
    user: flags.user,
    password: env.REDISCLI_AUTH || undefined,
    tls: Object.values(tls).some((pem) => pem !== undefined) ? tls : undefined,
    ssh: flags.ssh,
    from: flags.from,
    since: flags.since,
    until: flags.until,
    db: flags.db,
    namespace: flags.namespace,
    signal: interrupt,
  };
}

const LARGE_INPUT_BYTES = 64 * 1024 * 1024;

/** V8 lets garbage pile up to four times the live data, which with a million rows is more than a switch has. */
async function collectGarbageSooner(): Promise<void> {
  (await import('node:v8')).setFlagsFromString('--heap-growing-percent=40');
}

/** Hears of the bytes that are read from files. Shows how far that has come, and saves memory once it is much. */
export function fileProgress({ notices }: Pick<Call, 'notices'>): Surroundings['onProgress'] {
  let bytes = 0;
  return (count) => {
    if (count === undefined) return notices.endProgress();
    if (bytes <= LARGE_INPUT_BYTES && bytes + count > LARGE_INPUT_BYTES) void collectGarbageSooner();
    bytes += count;
    notices.progress(() => `read ${grouped(Math.round(bytes / 1e6))} MB`);
  };
}

/** The databases that the global flags name. No server is reached yet, and they close with the command. */
export async function openDatabases(call: Call, surroundings: Partial<Surroundings> = {}): Promise<Databases> {
  const { flags, notices, stdin } = call;
  const source = await openSource(await openOptions(call), {
    prompts: (flags.ssh?.length ?? 0) > 1 && call.isInteractive() ? 'in-turn' : 'allowed',
    stdin,
    notice: notices.note,
    onProgress: fileProgress(call),
    ...surroundings,
  });
  const databases = new Databases(source, { databases: flags.db, namespaces: flags.namespace }, notices.note);
  call.defer(() => databases.close());
  return databases;
}

/** For a command that no file can serve. It refuses before a file is read, which may take long or never end. */
export function openServers(call: Call, command: string): Promise<Databases> {
  if (call.flags.from) throw new InputError(`${command} needs a server, so it cannot go with --from`);
  return openDatabases(call);
}
