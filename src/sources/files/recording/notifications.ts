// What syncd tells orchagent: `n|name|JSON|`.
import { ASIC_TABLE, NOTIFICATIONS_TABLE, OBJECT_TYPE_PREFIX } from '../../../model/asic.js';
import { joinKey } from '../../../model/key.js';
import { asicDatabaseOf, keyOid, NULL_OID } from '../../../model/oid.js';
import { fromMap, type Row, storedValue } from '../../../model/row.js';
import { flatKey } from '../json/input.js';
import type { FdbFlush, RowRequest } from './operation.js';

export const FDB_KEY_START = `${ASIC_TABLE}:${OBJECT_TYPE_PREFIX}FDB_ENTRY:`;
const FDB_TYPE = 'SAI_FDB_ENTRY_ATTR_TYPE';
const FDB_PORT = 'SAI_FDB_ENTRY_ATTR_BRIDGE_PORT_ID';
const DYNAMIC = 'SAI_FDB_ENTRY_TYPE_DYNAMIC';

type Members = Record<string, unknown>;

function objectsIn(value: unknown): Members[] {
  return [value].flat().filter((item): item is Members => typeof item === 'object' && item !== null);
}

function textOf(value: unknown): string {
  return (typeof value === 'string' ? value : JSON.stringify(value)).toWellFormed();
}

/** What syncd does to ASIC_DB on such an event. */
function fdbEffect({ fdb_entry: entry, fdb_event: event, list }: Members): RowRequest | FdbFlush | undefined {
  const key = textOf(entry);
  const { bvid: vlan = NULL_OID, switch_id: switchId } = JSON.parse(key) as Record<string, string | undefined>;
  const attributes = new Map(objectsIn(list).map(({ id, value }) => [textOf(id), textOf(value)]));
  const db = asicDatabaseOf(key);
  if (event === 'SAI_FDB_EVENT_FLUSHED')
    return {
      flushes: {
        db,
        vlan,
        port: attributes.get(FDB_PORT) ?? NULL_OID,
        type: attributes.get(FDB_TYPE) ?? DYNAMIC,
      },
    };
  if (vlan === NULL_OID || switchId === NULL_OID) return undefined;
  const redisKey = FDB_KEY_START + key;
  if (event === 'SAI_FDB_EVENT_AGED') return { db, redisKey, kind: 'delete', fields: [] };
  if (event !== 'SAI_FDB_EVENT_LEARNED' && event !== 'SAI_FDB_EVENT_MOVE') return undefined;
  const fields = fromMap(attributes.set(FDB_TYPE, DYNAMIC));
  return { db, redisKey, kind: event === 'SAI_FDB_EVENT_MOVE' ? 'replace' : 'merge', fields, isPartial: false };
}

export function isFlushed({ flushes: { vlan, port, type } }: FdbFlush, redisKey: string, row: Row): boolean {
  const isOnPort = port === NULL_OID || storedValue(row, FDB_PORT) === port;
  return (
    isOnPort &&
    (vlan === NULL_OID || redisKey.includes(`"bvid":"${vlan}"`)) &&
    storedValue(row, FDB_TYPE) === type
  );
}

function notificationRow(name: string, members: Members): RowRequest {
  const fields = Object.entries(members).flatMap(([member, value]) => [textOf(member), textOf(value)]);
  const oids = fields.filter((text, i) => i % 2 === 1 && text !== NULL_OID && keyOid(text) === text);
  const key = joinKey(name, oids.find((oid) => oid !== members.switch_id) ?? oids[0] ?? '', ':');
  return { db: asicDatabaseOf(key), redisKey: flatKey(NOTIFICATIONS_TABLE, key, ':'), kind: 'replace', fields };
}

/** Undefined if the text is not understood. */
export function parseNotification(text: string): (RowRequest | FdbFlush)[] | undefined {
  const [, name, payload = ''] = /^n\|([\w-]+)(?:\|(.*?))?\|?$/s.exec(text) ?? [];
  if (!name) return undefined;
  if (!/^[[{]/.test(payload))
    return name === 'fdb_event' ? undefined : [notificationRow(name, payload ? { data: payload } : {})];
  try {
    const objects = objectsIn(JSON.parse(payload));
    if (name === 'fdb_event') return objects.flatMap((members) => fdbEffect(members) ?? []);
    return (objects.length > 0 ? objects : [{}]).map((members) => notificationRow(name, members));
  } catch {
    return undefined;
  }
}
