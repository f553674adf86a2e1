import type { DatabaseRef } from '../../../model/database-ref.js';
import type { Edit } from '../../../model/edit.js';
import { mention } from '../../../model/secrets.js';
import { inBackground } from '../../../support/async.js';
import { InputError, isFault, reworded, ServerError, type SwssError } from '../../../support/errors.js';
import { quoted } from '../../../support/wording.js';
import { type CommitOptions, type Outcome, WriteInterrupted } from '../../../swss/write/store-writer.js';
import type { Keyspace } from '../redis/connection.js';
import { replyFailure } from '../redis/failures.js';
import { toScriptData } from '../redis/script-data.js';
import { Ledger } from './ledger.js';
import { typeRefusal } from './preview.js';
import { runStep, scriptEdit, type StepResult, type Stop } from './step.js';

/** A short step gets about this many characters of rows, with overheads counted in: a few ms. */
const STEP_WEIGHT = 350_000;
const ITEM_WEIGHT = 24;
const PRODUCER_WEIGHT = 800;
/** The rows that a step meets cost time too. Their width is known only once some have been met. */
const STEP_FIELDS = 6000;
const FIRST_STEP_ROWS = 250;
const MAX_STEP_ROWS = 1500;
const STEP_MS = 3;
const MAX_STEPS_AHEAD = 32;

/** The edits from `start` up to `end`. */
interface Span {
  readonly start: number;
  readonly end: number;
}

interface Step extends Span {
  readonly encoded: Buffer;
}

function prepareStep(
  edits: readonly Edit[],
  start: number,
  maxRows: number,
  ref: DatabaseRef,
  options: CommitOptions,
): Step {
  const items: unknown[][] = [];
  const limit = options.atomic ? Infinity : STEP_WEIGHT;
  const end = options.atomic ? edits.length : Math.min(edits.length, start + maxRows);
  for (let weight = 0; start + items.length < end && weight < limit; ) {
    const at = start + items.length;
    const item = scriptEdit(edits[at], at > start ? edits[at - 1] : undefined, ref, options);
    items.push(item);
    weight += ITEM_WEIGHT * 4 + ((options.wideRows?.get(edits[at].redisKey) ?? 0) * STEP_WEIGHT) / STEP_FIELDS;
    for (const part of item) weight += typeof part === 'string' ? part.length + ITEM_WEIGHT : PRODUCER_WEIGHT;
  }
  return { start, end: start + items.length, encoded: toScriptData(items) };
}

function explainStop({ refusal, key = '', detail }: Stop, ref: DatabaseRef, label: string): SwssError {
  if (refusal === 'type') return typeRefusal(key, detail, ref);
  if (refusal === 'denied')
    return new ServerError(
      'denied',
      `the ACL denies ${detail} on ${quoted(mention(key, ref.separator))}`,
      'NOPERM',
    );
  return replyFailure(label, 'the write', detail.trim());
}

/** Writes in order. On a slow link several steps travel at once, so that none waits for a round trip. */
export async function* commitEdits(
  keyspace: Keyspace,
  ref: DatabaseRef,
  edits: readonly Edit[],
  options: CommitOptions,
): AsyncGenerator<Outcome[]> {
  const { connection } = keyspace;
  const stepsAhead = Math.min(MAX_STEPS_AHEAD, Math.ceil(connection.roundTripMs / STEP_MS));
  const ledger = new Ledger(edits, ref);
  const sent: { step: Span; reply: Promise<StepResult> }[] = [];
  let maxRows = FIRST_STEP_ROWS;
  let next: Step | undefined = prepareStep(edits, 0, maxRows, ref, options);
  let failure: unknown;
  const sendMore = (): void => {
    while (next && !failure && !options.signal?.aborted && sent.length < stepsAhead) {
      const { start, end, encoded }: Step = next;
      sent.push({
        step: { start, end },
        reply: inBackground(runStep(keyspace, edits.slice(start, end), encoded, options)),
      });
      // Prepared while the server runs the one before.
      next = end < edits.length ? prepareStep(edits, end, maxRows, ref, options) : undefined;
    }
  };

  for (sendMore(); sent.length > 0; ) {
    const [{ step, reply }] = sent.splice(0, 1);
    const result = await reply.catch((error: unknown) => {
      if (isFault(error, 'lost')) ledger.record('unknown', step.start, step.end);
      failure ??= isFault(error, 'denied')
        ? reworded(error, (text) => `${text}; an atomic write needs EVAL, TYPE and the hash commands`)
        : error;
    });
    if (!result) continue;
    const { outcomes, fieldsMet, stop } = result;
    const done = step.start + outcomes.length;
    ledger.record('written', step.start, done);
    if (stop?.wrote) ledger.record('unknown', done, done + 1);
    if (stop) failure ??= explainStop(stop, ref, connection.label);
    maxRows = Math.min(MAX_STEP_ROWS, Math.ceil((STEP_FIELDS * (outcomes.length + 1)) / (fieldsMet + 1)));
    sendMore();
    yield outcomes;
  }

  if (!failure && next) throw new WriteInterrupted(`interrupted; ${ledger.describe()}`);
  if (!failure) return;
  if (failure instanceof InputError && ledger.isEmpty) throw failure;
  // An InputError promises that nothing was written.
  const cause = failure instanceof InputError ? new ServerError('refused', failure.text, 'WRONGTYPE') : failure;
  throw reworded(cause, (text) => `${text}; ${ledger.describe()}`);
}
