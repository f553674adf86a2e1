// The producer protocol: its keys, and what its consumers take.
import { ASIC_TABLE } from './asic.js';
import type { DatabaseRef } from './database-ref.js';
import { type Edit, withoutLists } from './edit.js';
import { isListName } from './fields.js';
import { keepFields, unpackRow } from './row.js';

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

/** Tables of APPL_DB that are followed in that way too. */
export function isKeyspaceTable({ db }: DatabaseRef, table: string): boolean {
  return db === 'APPL_DB' && ['PFC_WD_TABLE', 'STATIC_ROUTE', 'BGP_PROFILE_TABLE'].includes(table);
}

const PORT_STATE = [
  'oper_status',
  'flap_count',
  'last_up_time',
  'last_down_time',
  'system_oper_status',
  'line_oper_status',
];

/** The fields that orchagent writes into a table of APPL_DB directly, past the protocol and its recording. */
export function consumerStateOf(table: string): readonly string[] | undefined {
  return table === 'PORT_TABLE' ? PORT_STATE : undefined;
}

/**
 * An edit as a consumer must get it. A copy of the consumer's own state may be stale, so that is sent only if it
 * `isMeant`, as when a user has typed it.
 */
export function forConsumer(edit: Edit, table: string, isMeant: boolean): Edit {
  if (edit.kind === 'delete') return edit;
  const consumerState = consumerStateOf(table);
  const isExact = edit.style === 'exact';
  let { fields } = edit;
  if (typeof fields === 'string' ? fields.includes('@') : fields.some(isListName))
    fields = withoutLists(unpackRow(fields));
  if (consumerState && !isMeant && !isExact)
    fields = keepFields(unpackRow(fields), (name) => !consumerState.includes(name));
  // A spread that adds members makes a slow object.
  const { kind, redisKey, remove, ttlMs, ifExists, partial } = edit;
  return {
    kind,
    redisKey,
    fields,
    remove,
    ttlMs,
    ifExists,
    partial,
    consumerState,
    style: isExact ? 'exact' : 'no-lists',
  };
}
