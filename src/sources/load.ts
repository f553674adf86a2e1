// Loading: files on one side of the seam, a live database on the other.
import { isSeveral, onlyName } from '../model/scope.js';
import { InputError } from '../support/errors.js';
import { option } from '../support/option-names.js';
import type { Databases } from '../swss/databases.js';
import { followPlaced, type LoadOptions, planPlaced } from '../swss/write/load.js';
import { beforeWriting, writerOf } from '../swss/write/store-writer.js';
import type { RunOptions, WritePlan } from '../swss/write/write-plan.js';
import { Tally, type WriteCounts } from '../swss/write/write-result.js';
import type { Placer } from './files/placing.js';
import type { InputOptions } from './options.js';

async function placerFor(databases: Databases): Promise<Placer> {
  const { scope, source } = databases;
  if (source.isSaved) writerOf({});
  if (isSeveral(scope.databases))
    throw new InputError(
      `load takes one database in ${option('db')}; without it, tuples go to the databases that they name`,
    );
  if (source.hosts.length > 1) throw new InputError(`load takes one switch; give ${option('ssh')} one host`);
  const { Placer } = await import('./files/placing.js');
  return new Placer(databases, { writes: true, trustsSeparator: scope.databases !== undefined });
}

/** @internal */
export async function planFile(
  databases: Databases,
  path: string,
  options: LoadOptions & InputOptions,
): Promise<{ plan: WritePlan; name: string; isSwssconfig: boolean }> {
  const { scope, notice } = databases;
  const placer = await placerFor(databases);
  const { readInputs } = await import('./files/inputs.js');
  const inputs = await readInputs(path, scope, {
    ...options,
    notice,
    repeats: 'refuse',
    db: onlyName(scope.databases),
  });
  return beforeWriting(async () => {
    const placed = [];
    for (const input of inputs) placed.push(...(await placer.place(input)));
    const isSwssconfig = inputs[0].format === 'swssconfig';
    return {
      plan: await planPlaced(databases, placed, isSwssconfig, options),
      name: inputs[0].name,
      isSwssconfig,
    };
  });
}

/** Reads and checks a file in any of the formats, and plans to write it. */
export async function planLoad(
  databases: Databases,
  path: string,
  options: LoadOptions & InputOptions = {},
): Promise<WritePlan> {
  return (await databases.read(() => planFile(databases, path, options))).plan;
}

/** @internal */
export async function followFile(
  databases: Databases,
  path: string,
  options: LoadOptions & InputOptions & RunOptions,
  tally: Tally,
): Promise<void> {
  const placer = await placerFor(databases);
  const { followRuns } = await import('./files/follow.js');
  return followPlaced(followRuns(path, placer, databases, options), options, tally);
}

/** Writes the tuples of a file or a stream as they arrive, one to a line, until it ends. */
export async function followLoad(
  databases: Databases,
  path: string,
  options: Omit<LoadOptions, 'prune'> & InputOptions = {},
): Promise<WriteCounts[]> {
  databases.checkOpen();
  const tally = new Tally();
  const closed = new AbortController();
  const signal = AbortSignal.any([closed.signal, options.signal ?? []].flat());
  const following = databases.order
    .turn()
    .then(() => followFile(databases, path, { ...options, signal }, tally));
  const forget = databases.beforeClose(async () => {
    closed.abort(new InputError('the database was closed before the input ended'));
    await following.catch(() => {});
  });
  await following.finally(forget);
  return tally.counts;
}
