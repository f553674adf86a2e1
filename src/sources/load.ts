// Loading: files on one side of the seam, a live database on the other.
import { isSeveral } from '../model/scope.js';
import { checkMembers } from '../support/arguments.js';
import { InputError } from '../support/errors.js';
import { option } from '../support/option-names.js';
import type { Databases } from '../swss/databases.js';
import { followPlaced, type LoadOptions } from '../swss/write/load.js';
import type { RunOptions, WritePlan } from '../swss/write/write-plan.js';
import { type WriteCounts, WriteReport } from '../swss/write/write-result.js';
import type { Loadable, LoadInputOptions } from './options.js';

const OPTIONS =
  'replace tables match exclude via raw signal since until stdin isStdinFile separator onBytes'.split(' ');

/** Loaded when it is needed, which keeps a script's single `set` quick. */
async function loader(databases: Databases): Promise<typeof import('./files/loading.js')> {
  const { hosts } = databases.servers('a write');
  if (isSeveral(databases.scope.databases))
    throw new InputError(
      `load takes one database in ${option('db')}; without it, tuples go to the databases that they name`,
    );
  if (hosts.length > 1) throw new InputError(`load takes one switch; give ${option('ssh')} one host`);
  return import('./files/loading.js');
}

/** Reads and checks a file in any of the formats, or some tuples, and plans to write them. */
export async function planLoad(
  databases: Databases,
  input: Loadable,
  options: LoadOptions & LoadInputOptions = {},
): Promise<WritePlan> {
  checkMembers('the third argument of planLoad', options, ['prune', 'exact', ...OPTIONS]);
  return databases.read(async () => (await loader(databases)).planWhole(databases, input, options));
}

/** Writes tuples as they arrive, until they end. Those of a file must be one to a line. */
export async function followLoad(
  databases: Databases,
  input: Loadable,
  options: Omit<LoadOptions, 'prune' | 'exact'> & LoadInputOptions & Omit<RunOptions, 'onProgress'> = {},
): Promise<WriteCounts[]> {
  databases.checkOpen();
  checkMembers('the third argument of followLoad', options, [...OPTIONS, 'dryRun', 'onChanges', 'report']);
  const { report = new WriteReport() } = options;
  const closed = new AbortController();
  const signal = AbortSignal.any([closed.signal, options.signal ?? []].flat());
  const following = databases.order.turn().then(async () => {
    const runs = (await loader(databases)).placedAsTheyCome(databases, input, { ...options, signal });
    await followPlaced(databases, runs, { ...options, prune: false, exact: false, signal, report });
  });
  const forget = databases.beforeClose(async () => {
    closed.abort(new InputError('the database was closed before the input ended'));
    await following.catch(() => {});
  });
  await following.finally(forget);
  return report.counts;
}
