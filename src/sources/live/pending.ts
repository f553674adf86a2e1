import type { DatabaseRef } from '../../model/database-ref.js';
import type { Selector } from '../../model/selector.js';
import { ASIC_QUEUE, isKeyspaceDriven, KEY_SET, queuedRows, queuedTable } from '../../model/staging.js';
import type { Keyspace } from './redis/connection.js';
import { unlessDenied } from './redis/failures.js';
import { orOtherType } from './redis/read.js';
import { scanKeys } from './redis/scan.js';

/** For each selected table that has any, how many rows wait for their consumer. */
export async function countPending(
  keyspace: Keyspace,
  ref: DatabaseRef,
  selector: Selector,
): Promise<Map<string, number>> {
  const { connection, id } = keyspace;
  const queues = new Set<string>();
  if (ref.db.endsWith('ASIC_DB')) queues.add(ASIC_QUEUE);
  else if (!isKeyspaceDriven(ref))
    for await (const page of scanKeys(keyspace, `*${KEY_SET}`))
      for (const redisKey of page) queues.add(redisKey);

  const pending = new Map<string, number>();
  const count = async (redisKey: string): Promise<void> => {
    const table = queuedTable(redisKey);
    if (table === undefined || !selector.coversTable(table)) return;
    const length = await unlessDenied(
      orOtherType(connection.read<number>(id, redisKey === ASIC_QUEUE ? 'LLEN' : 'SCARD', redisKey)),
    );
    const rows = typeof length === 'number' ? queuedRows(redisKey, length) : 0;
    if (rows > 0) pending.set(table, rows);
  };
  await Promise.all(Array.from(queues, count));
  return pending;
}
