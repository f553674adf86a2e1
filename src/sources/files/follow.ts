import type { Edit } from '../../model/edit.js';
import type { SavedChange } from '../../model/tuple/read.js';
import { InputError } from '../../support/errors.js';
import type { Placed } from '../../swss/write/load.js';
import type { InputOptions } from '../options.js';
import { openPath } from './bytes/bundle.js';
import { rowOfChange } from './json/input.js';
import { emptyInput, readJson } from './json/read-input.js';
import type { Destination, Placer } from './placing.js';

function sameOrigin(a: SavedChange, b: SavedChange): boolean {
  return a.db === b.db && a.namespace === b.namespace && a.host === b.host;
}

/** The tuples or operations of a stream as they arrive, in runs for one database. All before a fault are handed out. */
export async function* followRuns(
  path: string,
  placer: Placer,
  { scope, notice }: Destination,
  options: InputOptions,
): AsyncGenerator<Placed> {
  const found = await openPath(path, options);
  if (found.kind === 'bundle')
    throw new InputError(`${found.name} is a bundle, which cannot be followed; load it whole`);
  const input = emptyInput(found.file);
  const batches =
    found.kind === 'json'
      ? readJson(found, input, { notice, repeats: 'refuse', follows: true, streams: true })
      : (await import('./recording/recorded-input.js')).recordedTuples(found, scope, notice);
  for await (const tuples of batches) {
    const runs: (Placed & { first: SavedChange; edits: Edit[] })[] = [];
    try {
      for (const tuple of tuples) {
        if ('marker' in tuple || tuple.error) continue;

        let run = runs.at(-1);
        if (!run || !sameOrigin(run.first, tuple)) {
          run = {
            first: tuple,
            store: await placer.storeFor(input, tuple, tuple.line),
            edits: [],
            bareTables: [],
          };
          runs.push(run);
        }
        run.edits.push(placer.checked(input, rowOfChange(tuple, run.store.ref.separator), run.store));
      }
    } finally {
      yield* runs;
    }
  }
}
