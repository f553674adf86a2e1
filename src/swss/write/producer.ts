// The producer protocol: a row is staged under _TABLE:key, its key goes into a set, and a doorbell
// tells the consumer, which builds the real row.
import type { Place } from '../../model/change.js';
import { applyEdit, type PlannedEdit } from '../../model/edit.js';
import { InputError, ServerError } from '../../model/errors.js';
import { splitKey } from '../../model/key.js';
import { compareRows, type Row, withoutPlaceholder } from '../../model/row.js';
import { quoted } from '../../model/wording.js';
import { countSubscribers } from '../../redis/channels.js';
import type { Keyspace } from '../../redis/connection.js';
import { unlessDenied } from '../../redis/failures.js';
import { readRows, rowOf } from '../../redis/read.js';
import type { Step } from '../../redis/write.js';

export type Via = 'table' | 'producer';

/** Daemons follow these by keyspace events, so a plain write always takes effect. */
const KEYSPACE_DRIVEN = ['CONFIG_DB', 'STATE_DB', 'CHASSIS_APP_DB'];

function channelOf(table: string, place: Place): string {
  return `${table}_CHANNEL@${place.id}`;
}

export function checkVia(place: Place, via: Via | undefined): void {
  if (place.db.endsWith('ASIC_DB') && via !== 'table') {
    throw new InputError(
      `${place.db} belongs to syncd, and a write there does not reach the ASIC; give --via table to write anyway`,
    );
  }
}

/** Those of `tables` that take the producer protocol: as `via` says, or else where a consumer listens. */
export async function producerTables(
  { connection }: Keyspace,
  place: Place,
  tables: readonly string[],
  via: Via | undefined,
): Promise<Set<string>> {
  if (via) return new Set(via === 'producer' ? tables : []);
  const channels = tables.map((table) => channelOf(table, place));
  const counts = await unlessDenied(countSubscribers(connection, channels));
  if (counts) return new Set(tables.filter((_, i) => counts[i].subscribers > 0));
  if (KEYSPACE_DRIVEN.includes(place.db)) return new Set();
  throw new ServerError(
    'denied',
    `${connection.label} denies PUBSUB, so consumers cannot be seen; give --via table or --via producer`,
  );
}

/** What a row will be, given the stored row, once the consumer has taken what is staged for it. */
export type Pending = (stored: Row | undefined) => Row | undefined;

/** Must be read before the stored rows, so that a consumer that pops meanwhile changes nothing. */
export async function readPending(
  keyspace: Keyspace,
  place: Place,
  redisKeys: readonly string[],
): Promise<Pending[]> {
  const { connection, id } = keyspace;
  const staged = await readRows(
    keyspace,
    redisKeys.map((redisKey) => `_${redisKey}`),
  );
  const names = redisKeys.map((redisKey) => splitKey(redisKey, place.separator));
  const tables = [...new Set(names.map(({ table }) => table))];
  const anyDeleted = await connection.read<number>(id, 'EXISTS', ...tables.map((table) => `${table}_DEL_SET`));
  const deleted = anyDeleted
    ? await Promise.all(
        names.map(({ table, key }) => connection.read<number>(id, 'SISMEMBER', `${table}_DEL_SET`, key)),
      )
    : [];
  return redisKeys.map((redisKey, i) => (stored) => {
    const kept = deleted[i] ? undefined : stored;
    const fields = rowOf(staged[i]);
    return fields ? applyEdit(kept, { kind: 'merge', redisKey, fields }) : kept;
  });
}

/** The protocol cannot remove a field, so such a row is deleted and set in one step. */
export function needsRebuild({ before, after }: PlannedEdit): boolean {
  return (
    !!before &&
    !!after &&
    compareRows(withoutPlaceholder(before), after).some((field) => field.after === undefined)
  );
}

export function checkProducerKey(redisKey: string, place: Place): void {
  if (splitKey(redisKey, place.separator).key === '') {
    throw new InputError(`${quoted(redisKey)} has no key, which the producer protocol needs; give --via table`);
  }
}

export function addProducerSteps(steps: Step[], planned: PlannedEdit, place: Place): void {
  const { edit, after } = planned;
  const { table, key } = splitKey(edit.redisKey, place.separator);
  const staging = `_${edit.redisKey}`;
  const rebuild = needsRebuild(planned);
  steps.push(['SADD', `${table}_KEY_SET`, key]);
  if (!after || rebuild) steps.push(['SADD', `${table}_DEL_SET`, key], ['DEL', staging]);
  if (after) steps.push(['HSET', staging, ...(rebuild || edit.fields.length === 0 ? after : edit.fields)]);
  steps.push(['PUBLISH', channelOf(table, place), 'G']);
}
