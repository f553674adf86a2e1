// A recording as rows to load or to compare.
import type { Scope } from '../../../model/scope.js';
import type { SavedChange } from '../../../model/tuple/read.js';
import type { Notice } from '../../../swss/source.js';
import type { Bundle } from '../bytes/bundle.js';
import type { Opened } from '../bytes/file.js';
import { Input } from '../json/input.js';
import { inScope, lacking } from '../origins.js';
import type { Timeline } from './operation.js';
import { Replay } from './replay.js';
import { intoSeries, merged, readSeries } from './timeline.js';

function timelineOf(found: Bundle | Opened, notice: Notice): Timeline {
  if (found.kind !== 'bundle') return readSeries([found.file], { notice, open: async () => found });
  return merged(intoSeries(found.recordings).map((files) => readSeries(files, { notice })));
}

/** The rows at the end, and those that were deleted by then. */
export async function recordedInput(
  found: Bundle | Opened,
  scope: Scope,
  { notice }: { notice: Notice },
): Promise<Input> {
  const input = new Input(found.kind === 'bundle' ? found.name : found.file.name);
  input.format = 'recording';
  const replay = new Replay();
  await replay.run(timelineOf(found, notice));
  const [missing] = lacking(
    input.name,
    scope,
    replay.stores.map(({ ref }) => ref),
  );
  if (missing && replay.stores.length > 0) throw missing;
  for (const { ref, rows, partial, deleted, isUsed } of replay.stores) {
    if (!isUsed || !inScope(ref, scope)) continue;
    const into = input.section(ref).rows;
    for (const redisKey of deleted)
      into.push({ kind: 'delete', redisKey, fields: [], splitAt: redisKey.length });
    for (const [redisKey, fields] of rows) {
      const row = { kind: 'replace', redisKey, fields, splitAt: redisKey.length } as const;
      into.push(partial.has(redisKey) ? { ...row, kind: 'merge', partial: true } : row);
    }
  }
  return input;
}

/** Each operation as the tuple that `watch` gives for it. */
export async function* recordedTuples(
  opened: Opened,
  scope: Scope,
  notice: Notice,
): AsyncGenerator<SavedChange[]> {
  const replay = new Replay();
  for await (const entries of timelineOf(opened, notice)) {
    yield entries.flatMap((entry) => {
      if ('restarted' in entry) replay.restart(entry);
      if (!('request' in entry)) return [];
      const change = replay.request(entry);
      return change && inScope(change.ref, scope) ? { ...change, ...change.ref, line: entry.line } : [];
    });
  }
}
