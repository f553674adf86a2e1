// The keys behind the producer protocol.
import { ASIC_TABLE } from './asic.js';
import type { DatabaseRef } from './database-ref.js';

export const KEY_SET = '_KEY_SET';
export const DEL_SET = '_DEL_SET';
/** syncd takes ASIC_STATE's requests from a list, with three items to a request. */
export const ASIC_QUEUE = `${ASIC_TABLE}_KEY_VALUE_OP_QUEUE`;

/** The table whose waiting rows this Redis key lists, if it is such a key. */
export function queuedTable(redisKey: string): string | undefined {
  if (redisKey === ASIC_QUEUE) return ASIC_TABLE;
  // orchagent reads the gearbox's rows where they are staged, so that set is never emptied.
  if (!redisKey.endsWith(KEY_SET) || redisKey === `GEARBOX_TABLE${KEY_SET}`) return undefined;
  return redisKey.slice(0, -KEY_SET.length);
}

/** How many rows wait in a queue with `length` members. */
export function queuedRows(redisKey: string, length: number): number {
  return redisKey === ASIC_QUEUE ? Math.floor(length / 3) : length;
}

/** Daemons follow these databases by keyspace events, so a plain write takes effect and nothing is staged. */
export function isKeyspaceDriven({ db }: DatabaseRef): boolean {
  return ['CONFIG_DB', 'STATE_DB', 'CHASSIS_APP_DB'].includes(db);
}
