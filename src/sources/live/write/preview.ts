import type { DatabaseRef } from '../../../model/database-ref.js';
import { applyEdit, changesExpiry, changesNothing, type Edit, touchedFields } from '../../../model/edit.js';
import {
  compareRows,
  EMPTY_ROW,
  fromMap,
  type Row,
  sameRow,
  toMap,
  withoutPlaceholder,
} from '../../../model/row.js';
import { mention } from '../../../model/secrets.js';
import { groupBy } from '../../../support/collections.js';
import { InputError } from '../../../support/errors.js';
import { quoted } from '../../../support/wording.js';
import { wrongType } from '../../../swss/source.js';
import type { Delivery, ForeseenRow, Foresight, Outcome } from '../../../swss/write/store-writer.js';
import { readAhead, readNamedString } from '../listing.js';
import type { Keyspace } from '../redis/connection.js';
import { readRows, readTtls, readType, rowOf } from '../redis/read.js';
import { MAX_FIELDS, OTHER_TYPE } from '../redis/read-script.js';
import { isProduced, readPending } from './producer.js';

/** Each outcome may hold a whole row. */
const BATCH_EDITS = 500;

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
  needsTtls: boolean,
): Promise<Held[]> {
  const produced = edits.map((edit) => isProduced(edit, ref, delivery.producerTables));
  const pending = produced.includes(true) ? await readPending(keyspace, ref, keys) : [];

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

class Foreseen implements ForeseenRow {
  readonly #ref: DatabaseRef;
  #held: Held;
  /** Holds the fields of a huge row while merges go into it. */
  #huge: Map<string, string> | undefined;

  constructor(ref: DatabaseRef, held: Held) {
    this.#ref = ref;
    this.#held = held;
  }

  /** Like the script, it judges a merge into a huge row by the fields that the merge touches. */
  #merge(edit: Edit): Outcome {
    const huge = (this.#huge ??= toMap(this.#held.row ?? []));
    const before = touchedFields(huge, edit);
    for (const name of toMap(before).keys()) huge.delete(name);
    const after = applyEdit(before, edit);
    const left = after === EMPTY_ROW || !after ? [] : after;
    for (const [name, value] of toMap(left)) huge.set(name, value);
    const isSame = sameRow(before, left) && !changesExpiry(edit, this.#held.ttlMs);
    return { edit, effect: isSame ? 'unchanged' : 'changed', existed: true, before, partial: true };
  }

  /** `isLast` spares the work of keeping the result. */
  take(edit: Edit, delivery: Delivery, isLast = false): Outcome {
    const produced = isProduced(edit, this.#ref, delivery.producerTables);
    const size = this.#huge?.size ?? (this.#held.row?.length ?? 0) / 2;
    if (edit.kind === 'merge' && !produced && size > MAX_FIELDS + 2 * (edit.remove?.length ?? 0))
      return this.#merge(edit);
    if (this.#huge) [this.#held, this.#huge] = [{ ...this.#held, row: fromMap(this.#huge) }, undefined];
    const outcome = foresee(edit, this.#held, this.#ref, delivery);
    if (outcome.effect !== 'unchanged' && !isLast)
      this.#held = { row: rowAfter(edit, this.#held.row, produced), type: edit.type, ttlMs: edit.ttlMs || -1 };
    return outcome;
  }
}

/** With `foresight`, each edit is judged against the row that the earlier ones leave. A row is read once. */
export async function* previewEdits(
  keyspace: Keyspace,
  ref: DatabaseRef,
  edits: readonly Edit[],
  delivery: Delivery,
  foresight?: Foresight,
): AsyncGenerator<Outcome[]> {
  const needsTtls = edits.some(({ ttlMs, kind }) => ttlMs || (ttlMs === 0 && kind === 'replace'));
  const unread = foresight
    ? Array.from(groupBy(edits, ({ redisKey }) => redisKey).values(), ([first]) => first).filter(
        ({ redisKey }) => !foresight.has(redisKey),
      )
    : edits;
  let [asked, judged] = [0, 0];
  function* ofKnownRows(): Generator<Outcome[]> {
    const outcomes: Outcome[] = [];
    for (let row; judged < edits.length && (row = foresight?.get(edits[judged].redisKey)); )
      if (outcomes.push(row.take(edits[judged++], delivery)) >= BATCH_EDITS) yield outcomes.splice(0);
    if (outcomes.length > 0) yield outcomes;
  }
  const batches = readAhead(keyspace, [unread.map(({ redisKey }) => redisKey)], async (keys) => {
    const batch = unread.slice(asked, (asked += keys.length));
    return { batch, held: await readHeld(keyspace, ref, keys, batch, delivery, needsTtls) };
  });
  for await (const { batch, held } of batches) {
    if (!foresight) yield batch.map((edit, i) => new Foreseen(ref, held[i]).take(edit, delivery, true));
    else for (const [i, { redisKey }] of batch.entries()) foresight.set(redisKey, new Foreseen(ref, held[i]));
    yield* ofKnownRows();
  }
  yield* ofKnownRows();
}
