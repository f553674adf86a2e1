import { fromBytes } from '../../model/bytes.js';
import { type PlannedEdit, removedNames } from '../../model/edit.js';
import { InputError, isFault, reworded, ServerError } from '../../model/errors.js';
import { EMPTY_ROW, toMap } from '../../model/row.js';
import { mention } from '../../model/secrets.js';
import { counted, grouped, quoted } from '../../model/wording.js';
import { inBackground } from '../../redis/failures.js';
import { encodeSteps, runSteps, type Step, type WriteOutcome } from '../../redis/write.js';
import { usesProducer, type WritePlan, wrongType } from './plan.js';
import { addProducerSteps } from './producer.js';

/** Up to this many changed rows go in as one script. */
const ATOMIC_ROWS = 10_000;
/** Beyond that, each script gets about this many characters of rows, with overheads counted in: a few ms. */
const CHUNK_WEIGHT = 350_000;
const ITEM_WEIGHT = 24;

export interface CommitOptions {
  /** False for a stream, which promises no atomicity and so need not hold the server for it. */
  readonly atomic?: boolean;
  /** Stops between chunks. */
  readonly signal?: AbortSignal;
  /** Hears how many of the changed rows are known to be written. */
  readonly onProgress?: (written: number) => void;
}

interface Chunk {
  readonly start: number;
  readonly end: number;
  /** For each row, the number of steps up to its last. */
  readonly stepEnds: readonly number[];
  readonly encoded: Buffer;
}

/** Writes the changed rows in order. An error says exactly which of them were written. */
export async function commitWrite(
  plan: WritePlan,
  { atomic = true, signal, onProgress }: CommitOptions = {},
): Promise<void> {
  if (plan.changed.length === 0) return;
  const limit = atomic && plan.changed.length <= ATOMIC_ROWS ? Infinity : CHUNK_WEIGHT;
  let chunk: Chunk | undefined = prepareChunk(plan, 0, limit);
  while (chunk) {
    signal?.throwIfAborted();
    const { start, end, stepEnds, encoded }: Chunk = chunk;
    const keyspace = await plan.database.keyspace().catch((error: unknown) => {
      throw reworded(error, (message) => `${message}; ${account(plan, start, start)}`);
    });
    const reply = inBackground(runSteps(keyspace, encoded));
    chunk = end < plan.changed.length ? prepareChunk(plan, end, limit) : undefined;
    const outcome = await reply.catch((error: unknown) => {
      const fix = isFault(error, 'denied') ? '; an atomic write needs EVAL, TYPE and the hash commands' : '';
      throw reworded(
        error,
        (message) => `${message}${fix}; ${account(plan, start, isFault(error, 'lost') ? end : start)}`,
      );
    });
    if (outcome.status !== 'done') throw failure(plan, outcome, start, stepEnds);
    onProgress?.(end);
  }
}

function prepareChunk(plan: WritePlan, start: number, limit: number): Chunk {
  const { changed, producerTables, database } = plan;
  const steps: Step[] = [];
  const stepEnds: number[] = [];
  let end = start;
  for (let weight = 0; end < changed.length && weight < limit; end++) {
    const planned = changed[end];
    const first = steps.length;
    if (usesProducer(producerTables, planned.edit.redisKey, database.place))
      addProducerSteps(steps, planned, database.place);
    else addTableSteps(steps, planned);
    stepEnds.push(steps.length);
    for (let i = first; i < steps.length; i++) {
      weight += ITEM_WEIGHT * 4;
      for (const item of steps[i]) weight += item.length + ITEM_WEIGHT;
    }
  }
  return { start, end, stepEnds, encoded: encodeSteps(steps) };
}

/** The steps say what the user wants, not what differed a moment ago, so a concurrent writer cannot mix a row. */
function addTableSteps(steps: Step[], { edit, before, after }: PlannedEdit): void {
  const { kind, redisKey, fields } = edit;
  if (!after) steps.push(['DEL', redisKey]);
  else if (kind === 'replace') steps.push(['PUT', redisKey, ...after]);
  else {
    if (fields.length > 0 || !before)
      steps.push(['HSET', redisKey, ...(fields.length > 0 ? fields : EMPTY_ROW)]);
    if (edit.remove && before) {
      const kept = toMap(after);
      const removed = new Set(removedNames(edit, before).filter((name) => !kept.has(name)));
      if (removed.size > 0) steps.push(['HDEL', redisKey, ...removed]);
    }
  }
  if (after && edit.ttlMs !== undefined) steps.push(['PEXPIRE', redisKey, String(edit.ttlMs)]);
}

function failure(
  plan: WritePlan,
  outcome: Exclude<WriteOutcome, { status: 'done' }>,
  start: number,
  stepEnds: readonly number[],
): Error {
  const { place } = plan.database;
  if (outcome.status === 'failed') {
    const whole = stepEnds.findLastIndex((end) => end <= outcome.stepsDone) + 1;
    // These refusals come with the script's first write, before anything has changed.
    const untouched = outcome.stepsDone === 0 && /OOM|READONLY|MISCONF|NOREPLICAS/.test(outcome.reason);
    const written = start + whole;
    return new ServerError(
      'refused',
      `the server refused the write: ${outcome.reason.trim()}; ${account(plan, written, untouched ? written : written + 1)}`,
    );
  }
  const key = fromBytes(outcome.key);
  const sofar = account(plan, start, start);
  if (outcome.status === 'denied') {
    return new ServerError(
      'denied',
      `the ACL denies ${outcome.detail} on ${quoted(mention(key, place.separator))}; ${sofar}`,
    );
  }
  const message = `${wrongType(key, outcome.detail, place).message}; ${sofar}`;
  return start === 0 ? new InputError(message) : new ServerError('refused', message);
}

/** Says that the rows before `written` went in, those up to `unsure` may have, and the rest did not. */
export function account({ changed, database }: WritePlan, written: number, unsure: number): string {
  if (unsure === 0) return 'nothing was written';
  if (written === 0 && unsure === changed.length)
    return 'the outcome of the write is unknown, and it was not sent again; check with dump';
  const name = (index: number): string => quoted(mention(changed[index].edit.redisKey, database.separator));
  const parts = [
    written > 0 &&
      `the first ${grouped(written)} of ${counted(changed.length, 'changed row')} were written, through ${name(written - 1)}`,
    unsure > written &&
      `the outcome is unknown for ${counted(unsure - written, 'row')}, ${name(written)} to ${name(unsure - 1)}`,
    unsure < changed.length && `the last ${grouped(changed.length - unsure)} were not written`,
  ];
  return parts.filter(Boolean).join('; ');
}
