import type { DatabaseRef } from '../../../model/database-ref.js';
import { applyEdit, changesExpiry, changesNothing, type Edit } from '../../../model/edit.js';
import { compareRows, fromMap, type Row, toMap, withoutPlaceholder } from '../../../model/row.js';
import { mention } from '../../../model/secrets.js';
import { InputError } from '../../../support/errors.js';
import { quoted } from '../../../support/wording.js';
import { wrongType } from '../../../swss/source.js';
import type { Delivery, Outcome } from '../../../swss/write/store-writer.js';
import { readAhead, readNamedString } from '../listing.js';
import type { Keyspace } from '../redis/connection.js';
import { readRows, readTtls, readType, rowOf } from '../redis/read.js';
import { OTHER_TYPE } from '../redis/read-script.js';
import { isProduced, readPending } from './producer.js';

export function typeRefusal(redisKey: string, type: string, ref: DatabaseRef): InputError {
  const fault =
    type === 'hash'
      ? `${quoted(mention(redisKey, ref.separator))} in ${ref.db} is a row`
      : wrongType(redisKey, type, ref).text;
  return new InputError(`${fault}; choose another key, or remove it with redis-cli`);
}

/** What a key holds now. */
interface Held {
  readonly row: Row | undefined;
  /** Absent for a hash, or for nothing. */
  readonly type?: string;
  /** Negative without an expiry, or if no edit cares. */
  readonly ttlMs: number;
}

async function readHeld(
  keyspace: Keyspace,
  ref: DatabaseRef,
  keys: readonly string[],
  edits: readonly Edit[],
  delivery: Delivery,
): Promise<Held[]> {
  const produced = edits.map((edit) => isProduced(edit, ref, delivery.producerTables));
  const pending = produced.includes(true) ? await readPending(keyspace, ref, keys) : [];
  const needsTtls = edits.some(({ ttlMs, kind }) => ttlMs || (ttlMs === 0 && kind === 'replace'));
  const [readings, ttls] = await Promise.all([readRows(keyspace, keys), needsTtls && readTtls(keyspace, keys)]);
  const held: Held[] = [];
  for (const [i, reading] of readings.entries()) {
    if (reading === OTHER_TYPE) {
      const type = await readType(keyspace, keys[i]);
      held.push({
        type,
        row: type === 'string' ? await readNamedString(keyspace, ref, keys[i]) : [],
        ttlMs: -1,
      });
    } else
      held.push({ row: produced[i] ? pending[i](rowOf(reading)) : rowOf(reading), ttlMs: ttls ? ttls[i] : -1 });
  }
  return held;
}

function losesField(before: Row, after: Row): boolean {
  return compareRows(withoutPlaceholder(before), after).some((field) => field.after === undefined);
}

/** A consumer only adds fields, so the placeholder stays unless the row is rebuilt. */
function rowAfter(edit: Edit, before: Row | undefined, produced: boolean): Row | undefined {
  const after = applyEdit(before, edit);
  return produced && before && after && !losesField(before, after)
    ? fromMap(toMap([...before, ...after]))
    : after;
}

function foresee(
  edit: Edit,
  { row: before, type, ttlMs }: Held,
  ref: DatabaseRef,
  delivery: Delivery,
): Outcome {
  if (before && type !== edit.type) throw typeRefusal(edit.redisKey, type ?? 'hash', ref);
  const produced = isProduced(edit, ref, delivery.producerTables);
  const sends = produced && delivery.always;
  if (!before) {
    const effect =
      edit.ifExists || (edit.kind === 'delete' && !sends)
        ? 'unchanged'
        : edit.kind === 'delete'
          ? 'deleted'
          : 'created';
    return { edit, effect, existed: false, before };
  }
  const after = rowAfter(edit, before, produced);
  if (!after) return { edit, effect: 'deleted', existed: true, before };
  if (!sends && changesNothing(edit, before, after, delivery.raw) && (produced || !changesExpiry(edit, ttlMs)))
    return { edit, effect: 'unchanged', existed: true, before };
  return {
    edit,
    effect: 'changed',
    existed: true,
    before,
    rebuilt: (produced && !edit.consumerState && losesField(before, after)) || undefined,
  };
}

/** Unless the edits are `distinct`, each is judged against the row that the earlier ones leave. */
export async function* previewEdits(
  keyspace: Keyspace,
  ref: DatabaseRef,
  edits: readonly Edit[],
  delivery: Delivery,
  distinct: boolean,
): AsyncGenerator<Outcome[]> {
  const latest = distinct ? undefined : new Map<string, Held>();
  let next = 0;
  const batches = readAhead(keyspace, [edits.map(({ redisKey }) => redisKey)], async (keys) => {
    const batch = edits.slice(next, (next += keys.length));
    return { batch, held: await readHeld(keyspace, ref, keys, batch, delivery) };
  });
  for await (const { batch, held } of batches) {
    yield batch.map((edit, i) => {
      const current = latest?.get(edit.redisKey) ?? held[i];
      const outcome = foresee(edit, current, ref, delivery);
      if (outcome.effect !== 'unchanged')
        latest?.set(edit.redisKey, {
          row: rowAfter(edit, current.row, isProduced(edit, ref, delivery.producerTables)),
          type: edit.type,
          ttlMs: edit.ttlMs || -1,
        });
      return outcome;
    });
  }
}
