// The producer protocol: a row is staged under _TABLE:key, its key goes into a set, and a doorbell
// tells the consumer, which builds the real row.
import type { DatabaseRef } from '../../../model/database-ref.js';
import { applyEdit, type Edit } from '../../../model/edit.js';
import { isStagingKey, splitKey } from '../../../model/key.js';
import type { Row } from '../../../model/row.js';
import type { Selector } from '../../../model/selector.js';
import { DEL_SET, isKeyspaceDriven, isKeyspaceTable, KEY_SET } from '../../../model/staging.js';
import { fromBytes } from '../../../support/bytes.js';
import { InputError, ServerError } from '../../../support/errors.js';
import { nearMiss } from '../../../support/near-miss.js';
import { option } from '../../../support/option-names.js';
import { quoted } from '../../../support/wording.js';
import type { Via } from '../../../swss/write/store-writer.js';
import type { Keyspace } from '../redis/connection.js';
import { unlessDenied } from '../redis/failures.js';
import { orOtherType, readRows, rowOf } from '../redis/read.js';
import { scanKeys } from '../redis/scan.js';

const CHANNEL = '_CHANNEL';
/** syncd pops lists from these, so it sees neither a plain write nor a staged row. PFC_WD_DB is FLEX_COUNTER_DB. */
const OWNED_BY_SYNCD = /^((GB_)?(ASIC|FLEX_COUNTER)|PFC_WD)_DB$/;
/** Channels without `@id` that no table of APPL_DB has. */
const NOT_APPL_DB = /^(ASIC_STATE|GETRESPONSE|FLEX_COUNTER(_GROUP)?_TABLE|.*_RESPONSE)_CHANNEL$/;

/** LOGLEVEL_DB has a table for each daemon, and for each part of SAI. */
const LOGGER = /[a-z]|^SAI_API_/;

/** Up to release 202111 a channel has no `@id`. Those consumers follow APPL_DB and LOGLEVEL_DB. */
export function channelsOf(table: string, { db, id }: DatabaseRef): { channel: string; oldChannel?: string } {
  const isOld = db === 'APPL_DB' || db === 'LOGLEVEL_DB';
  return { channel: `${table}${CHANNEL}@${id}`, oldChannel: isOld ? table + CHANNEL : undefined };
}

export function isProduced({ redisKey, type }: Edit, ref: DatabaseRef, tables: ReadonlySet<string>): boolean {
  return tables.size > 0 && !type && tables.has(splitKey(redisKey, ref.separator).table);
}

/** The tables of this database whose channel has a subscriber, or undefined if PUBSUB is denied. */
async function consumedTables({ connection }: Keyspace, ref: DatabaseRef): Promise<Set<string> | undefined> {
  const channels = await unlessDenied(connection.call<Buffer[]>('PUBSUB', 'CHANNELS', `*${CHANNEL}*`));
  const tables = channels?.map(fromBytes).flatMap((name) => {
    const table = name.slice(0, name.lastIndexOf(CHANNEL));
    const { channel, oldChannel } = channelsOf(table, ref);
    const isOwn = LOGGER.test(table) === (ref.db === 'LOGLEVEL_DB') && !NOT_APPL_DB.test(name);
    return name === channel || (name === oldChannel && isOwn) ? table : [];
  });
  return tables && new Set(tables);
}

/** A plain write would be overwritten when the older staged values are taken. */
async function hasStagedRows({ connection, id }: Keyspace, ref: DatabaseRef, table: string): Promise<boolean> {
  if (isKeyspaceDriven(ref)) return false;
  const count = await unlessDenied(orOtherType(connection.read<number>(id, 'SCARD', table + KEY_SET)));
  return typeof count === 'number' && count > 0;
}

export async function chooseProducerTables(
  reach: () => Promise<Keyspace>,
  ref: DatabaseRef,
  tables: readonly string[],
  via: Via | undefined,
): Promise<Set<string>> {
  const plainly = option('via', 'table');
  if (OWNED_BY_SYNCD.test(ref.db) && via !== 'table')
    throw new InputError(
      `${ref.db} belongs to syncd, and a write there does not reach it; give ${plainly} to write anyway`,
    );
  if (via) return new Set(via === 'producer' ? tables : []);

  const keyspace = await reach();
  const either = `give ${plainly} or ${option('via', 'producer')}`;
  const [consumed, staged] = await Promise.all([
    consumedTables(keyspace, ref),
    Promise.all(tables.map((table) => hasStagedRows(keyspace, ref, table))),
  ]);
  const unheard = tables.find((table) => !consumed?.has(table) && !isKeyspaceTable(ref, table));
  if (unheard === undefined || isKeyspaceDriven(ref))
    return new Set(tables.filter((table) => consumed?.has(table)));
  if (!consumed)
    throw new ServerError(
      'denied',
      `${keyspace.connection.label} denies PUBSUB, so consumers cannot be seen; ${either}`,
      'NOPERM',
    );
  const isZmqOnly = ref.db === 'DPU_APPL_DB';
  // No daemon runs here, as on a Redis of one's own.
  if (consumed.size === 0 && !isZmqOnly) return new Set(tables.filter((_, i) => staged[i]));
  const meant = nearMiss(unheard, consumed);
  const cause = meant
    ? `; did you mean ${quoted(meant)}?`
    : isZmqOnly
      ? ': its tables travel over ZMQ, where no write to Redis reaches them;'
      : ', though others have one: its daemon, such as orchagent, may be down, the name may be wrong, or the table may travel over ZMQ;';
  throw new InputError(
    `the table ${quoted(unheard)} of ${ref.db} has no subscriber${cause} to write anyway, ${either}`,
  );
}

/** What a row will be, given the stored row, once the consumer has taken what is staged for it. */
export type Pending = (stored: Row | undefined) => Row | undefined;

/** Must be read before the stored rows, so that a consumer that pops meanwhile changes nothing. */
export async function readPending(
  keyspace: Keyspace,
  ref: DatabaseRef,
  redisKeys: readonly string[],
): Promise<Pending[]> {
  const { connection, id } = keyspace;
  const staged = await readRows(
    keyspace,
    redisKeys.map((redisKey) => `_${redisKey}`),
  );
  const names = redisKeys.map((redisKey) => splitKey(redisKey, ref.separator));
  const tables = [...new Set(names.map(({ table }) => table))];
  const anyDeleted = await connection.read<number>(id, 'EXISTS', ...tables.map((table) => table + DEL_SET));
  const deleted = anyDeleted
    ? await Promise.all(
        names.map(({ table, key }) => connection.read<number>(id, 'SISMEMBER', table + DEL_SET, key)),
      )
    : [];
  return redisKeys.map((redisKey, i) => (stored) => {
    const kept = deleted[i] ? undefined : stored;
    const fields = rowOf(staged[i]);
    return fields ? applyEdit(kept, { kind: 'merge', redisKey, fields, style: 'exact' }) : kept;
  });
}

export async function listStagedKeys(
  keyspace: Keyspace,
  ref: DatabaseRef,
  selector: Selector,
): Promise<string[]> {
  const keys = new Set<string>();
  if (isKeyspaceDriven(ref)) return [];
  for await (const page of scanKeys(keyspace, `_${selector.scanPattern}`)) {
    for (const staged of page)
      if (isStagingKey(staged, ref.separator) && selector.matches(staged.slice(1))) keys.add(staged.slice(1));
  }
  return [...keys];
}
