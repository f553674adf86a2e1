import type { Place } from '../../model/change.js';
import { applyEdit, changesNothing, type Edit, type PlannedEdit } from '../../model/edit.js';
import { InputError } from '../../model/errors.js';
import { splitKey } from '../../model/key.js';
import type { Row } from '../../model/row.js';
import { mention } from '../../model/secrets.js';
import { quoted } from '../../model/wording.js';
import type { Keyspace } from '../../redis/connection.js';
import { readRows, readType, rowOf } from '../../redis/read.js';
import { OTHER_TYPE } from '../../redis/read-script.js';
import type { Database } from '../database.js';
import { readAhead } from '../listing.js';
import { checkProducerKey, checkVia, producerTables, readPending, type Via } from './producer.js';

export interface PlanOptions {
  /** By default, the producer protocol for each table that has a consumer. */
  readonly via?: Via;
  /** Count the placeholder as a field. */
  readonly raw?: boolean;
  /** Keep edits that change nothing. */
  readonly force?: boolean;
  /** No row is edited twice, which spares a look-up for each. */
  readonly distinct?: boolean;
  readonly signal?: AbortSignal;
}

/** What a write would do. A dry run stops here. */
export interface WritePlan {
  readonly database: Database;
  readonly changed: readonly PlannedEdit[];
  readonly unchanged: readonly PlannedEdit[];
  readonly producerTables: ReadonlySet<string>;
}

export function wrongType(redisKey: string, type: string, place: Place): InputError {
  const name = quoted(mention(redisKey, place.separator));
  return new InputError(
    `${name} in ${place.db} is a Redis ${type}, not a row; choose another key, or remove it with redis-cli`,
  );
}

export function usesProducer(tables: ReadonlySet<string>, redisKey: string, place: Place): boolean {
  return tables.size > 0 && tables.has(splitKey(redisKey, place.separator).table);
}

/** Reads the rows, checks their types, and works out each edit's effect, in order. Writes nothing. */
export async function planWrite(
  database: Database,
  edits: readonly Edit[],
  options: PlanOptions,
): Promise<WritePlan> {
  const { place } = database;
  checkVia(place, options.via);
  const keyspace = await database.keyspace();
  const redisKeys = edits.map((edit) => edit.redisKey);
  const tables = new Set<string>();
  for (const redisKey of redisKeys) tables.add(splitKey(redisKey, place.separator).table);
  const viaProducer = await producerTables(keyspace, place, [...tables], options.via);

  const changed: PlannedEdit[] = [];
  const unchanged: PlannedEdit[] = [];
  const latest = options.distinct ? undefined : new Map<string, PlannedEdit>();
  let next = 0;
  for await (const rows of readAhead(keyspace, [redisKeys], (keys) =>
    readCurrent(keyspace, place, keys, viaProducer),
  )) {
    options.signal?.throwIfAborted();
    for (const stored of rows) {
      const edit = edits[next++];
      const earlier = latest?.get(edit.redisKey);
      const before = earlier ? earlier.after : stored;
      const planned = { edit, before, after: applyEdit(before, edit) };
      if (!options.force && changesNothing(planned, options.raw ?? false)) unchanged.push(planned);
      else {
        changed.push(planned);
        latest?.set(edit.redisKey, planned);
      }
    }
  }
  return { database, changed, unchanged, producerTables: viaProducer };
}

async function readCurrent(
  keyspace: Keyspace,
  place: Place,
  keys: readonly string[],
  viaProducer: ReadonlySet<string>,
): Promise<(Row | undefined)[]> {
  const produced = keys.filter((key) => usesProducer(viaProducer, key, place));
  for (const key of produced) checkProducerKey(key, place);
  const pending = produced.length > 0 ? await readPending(keyspace, place, produced) : [];
  const readings = await readRows(keyspace, keys);
  const other = readings.indexOf(OTHER_TYPE);
  if (other >= 0) throw wrongType(keys[other], await readType(keyspace, keys[other]), place);
  let next = 0;
  return readings.map((reading, i) =>
    keys[i] === produced[next] ? pending[next++](rowOf(reading)) : rowOf(reading),
  );
}
