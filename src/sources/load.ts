// Loading: files on one side of the seam, a live database on the other.
import type { Databases } from '../swss/databases.js';
import { followPlaced, type LoadOptions, type Placed, planPlaced } from '../swss/load.js';
import { beforeWriting } from '../swss/store-writer.js';
import type { RunOptions, WritePlan } from '../swss/write-plan.js';
import { Tally, type WriteCounts } from '../swss/write-result.js';
import { checkSeparators, Placer, readInput } from './files/placing.js';
import { followInput } from './files/read-input.js';
import { TextSource } from './files/text.js';
import type { InputOptions } from './options.js';

/** @internal */
export async function planFile(
  databases: Databases,
  path: string,
  options: LoadOptions & InputOptions,
): Promise<{ plan: WritePlan; name: string; isSwssconfig: boolean }> {
  const placer = new Placer(databases, 'load', { refuseMasks: true });
  const input = await readInput(databases, path, options);
  return beforeWriting(async () => {
    const placed = await placer.place(input);
    checkSeparators(databases, input, placed, { refuse: true });
    const isSwssconfig = input.format === 'swssconfig';
    return { plan: await planPlaced(databases, placed, isSwssconfig, options), name: input.name, isSwssconfig };
  });
}

/** Reads and checks a file in any of the formats, and plans to write it. */
export async function planLoad(
  databases: Databases,
  path: string,
  options: LoadOptions & InputOptions = {},
): Promise<WritePlan> {
  databases.checkOpen();
  return (await databases.order.read(() => planFile(databases, path, options))).plan;
}

/** @internal */
export function followFile(
  databases: Databases,
  path: string,
  options: LoadOptions & InputOptions & RunOptions,
  tally: Tally,
): Promise<void> {
  const placer = new Placer(databases, 'load', { refuseMasks: true });
  async function* runs(): AsyncGenerator<Placed> {
    for await (const input of followInput(new TextSource(path, options))) yield* await placer.place(input);
  }
  return followPlaced(runs(), options, tally);
}

/** Writes the tuples of a file or a stream as they arrive, one to a line, until it ends. */
export async function followLoad(
  databases: Databases,
  path: string,
  options: Omit<LoadOptions, 'prune'> & InputOptions = {},
): Promise<WriteCounts[]> {
  databases.checkOpen();
  const tally = new Tally();
  await databases.order.read(async () => {});
  await followFile(databases, path, options, tally);
  return tally.counts;
}
