// One run of the write script: what is sent, and what its reply means.
import type { DatabaseRef } from '../../../model/database-ref.js';
import type { Edit } from '../../../model/edit.js';
import { splitKey } from '../../../model/key.js';
import { type Row, unpackRow } from '../../../model/row.js';
import type { CommitOptions, Delivery, Outcome } from '../../../swss/write/store-writer.js';
import type { Keyspace } from '../redis/connection.js';
import { fromScriptData } from '../redis/script-data.js';
import { channelsOf, isProduced } from './producer.js';
import { AS_BEFORE, Letter, WRITE_SCRIPT } from './script.js';

const MEANINGS: Record<string, Pick<Outcome, 'effect' | 'existed' | 'partial' | 'rebuilt'>> = {
  [Letter.created]: { effect: 'created', existed: false },
  [Letter.changed]: { effect: 'changed', existed: true },
  [Letter.changedPart]: { effect: 'changed', existed: true, partial: true },
  [Letter.rebuilt]: { effect: 'changed', existed: true, rebuilt: true },
  [Letter.deleted]: { effect: 'deleted', existed: true },
  [Letter.deletedAbsent]: { effect: 'deleted', existed: false },
  [Letter.unchanged]: { effect: 'unchanged', existed: true },
  [Letter.absent]: { effect: 'unchanged', existed: false },
};

/** What the script says of the edit that stopped it. */
export interface Stop {
  /** Whether a part of that edit went in. */
  readonly wrote: boolean;
  /** A key has another type, or the ACL denies a command. Absent for an error of Redis's own. */
  readonly refusal?: 'type' | 'denied';
  readonly key?: string;
  /** The type, the command, or Redis's error. */
  readonly detail: string;
}

export interface StepResult {
  /** For the edits that were done, from the first. */
  readonly outcomes: Outcome[];
  /** How many fields those rows had. */
  readonly fieldsMet: number;
  readonly stop: Stop | undefined;
}

function differOnlyInRow(a: Edit, b: Edit, { separator }: DatabaseRef): boolean {
  const areAlike = a.kind === b.kind && a.style === b.style && a.type === b.type && a.ifExists === b.ifExists;
  return (
    areAlike &&
    a.ttlMs === b.ttlMs &&
    a.remove === b.remove &&
    splitKey(a.redisKey, separator).table === splitKey(b.redisKey, separator).table
  );
}

/** An edit as the script takes it, after `previous` in the same step. */
export function scriptEdit(
  edit: Edit,
  previous: Edit | undefined,
  ref: DatabaseRef,
  { producerTables, always }: Delivery,
): unknown[] {
  const { kind, redisKey, remove, ttlMs, type, style, ifExists, consumerState } = edit;
  const fields = unpackRow(edit.fields);
  const produced = isProduced(edit, ref, producerTables);
  const ttl = ttlMs === undefined || (ttlMs === 0 && kind !== 'replace') ? undefined : String(ttlMs);
  if (!produced && !ifExists && !remove && !ttl && !type && !style) return [kind, redisKey, ...fields];
  if (previous && differOnlyInRow(previous, edit, ref)) return [AS_BEFORE, redisKey, ...fields];
  const how = { kind, remove, ttl, type, style, ifExists };
  if (!produced) return [how, redisKey, ...fields];
  const { table } = splitKey(redisKey, ref.separator);
  const { separator } = ref;
  return [{ ...how, table, separator, always, consumerState, ...channelsOf(table, ref) }, redisKey, ...fields];
}

/** Runs the script once. A `lost` error means that the outcome is unknown. */
export async function runStep(
  { connection }: Keyspace,
  edits: readonly Edit[],
  encoded: Buffer,
  { raw, withRows }: CommitOptions,
): Promise<StepResult> {
  const [letters, rows, fieldsMet, stop] = await connection.call<[Buffer, Buffer, number, Buffer?]>(
    'EVAL',
    WRITE_SCRIPT,
    0,
    encoded,
    Number(raw),
    Number(withRows),
  );
  // cjson writes an empty list as an object.
  const befores = withRows ? (fromScriptData(rows) as Record<number, Row | object | false>) : undefined;
  const outcomes = Array.from(letters.toString(), (letter, i): Outcome => {
    const { effect, existed, partial, rebuilt } = MEANINGS[letter];
    const before = befores?.[i] ? (Array.isArray(befores[i]) ? (befores[i] as Row) : []) : undefined;
    return { edit: edits[i], effect, existed, before, partial, rebuilt };
  });
  return { outcomes, fieldsMet, stop: stop && (fromScriptData(stop) as Stop) };
}
