import { asStringChange, type Change } from '../../model/change.js';
import { splitKey } from '../../model/key.js';
import { EMPTY_ROW, keepFields, looksSame, type Row, toMap, unpackRow } from '../../model/row.js';
import type { SavedChange } from '../../model/tuple/read.js';
import type { FileStore } from './file-store.js';

function sharedFields(row: Row, other: Row): Row {
  const names = toMap(other);
  return keepFields(row, (name) => names.has(name));
}

/** A row that a later listing finds to differ from the log is news, as after a resync. */
function changeOfTuple(saved: SavedChange, store: FileStore, redisKey: string): Change {
  const { time, recordedTime, partial, error, request, crossing, isRelisted } = saved;
  const [given, told] = [saved.row, saved.prev].map((packed) =>
    packed === undefined ? packed : unpackRow(packed),
  );
  const row = given?.length === 0 && !partial ? EMPTY_ROW : given;
  const held = isRelisted && store.rowAt(redisKey);
  // Under another filter, the rows differ although nothing has changed.
  const [was, now] =
    held && row && (partial || store.partial.has(redisKey))
      ? [sharedFields(held, row), sharedFields(row, held)]
      : [held, row];
  const isNews = isRelisted && !looksSame(was, now, false);
  const prev = isNews ? was : told;
  const cause = isNews ? 'resync' : (saved.cause ?? (time === undefined && row && !prev ? 'initial' : 'event'));
  const { table, key } = splitKey(redisKey, store.ref.separator);
  return {
    ref: store.ref,
    table,
    key,
    row,
    prev,
    time: time ?? Date.now(),
    cause,
    recordedTime,
    partial,
    error,
    request,
    crossing,
  };
}

/** A saved tuple as a replay shows it, before it is applied. */
export function changeOfSaved(saved: SavedChange, store: FileStore, redisKey: string): Change {
  const change = saved.isLetGo
    ? store.resync(redisKey, store.rowAt(redisKey), false, saved)
    : changeOfTuple(saved, store, redisKey);
  return saved.type ? asStringChange(change) : change;
}
