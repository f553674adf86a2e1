// The write path of set, del and load.
import { type Change, changeOf, placeLabel } from '../../model/change.js';
import { inChunks } from '../../model/collections.js';
import type { Edit } from '../../model/edit.js';
import { InputError, reworded, ServerError } from '../../model/errors.js';
import { counted, grouped } from '../../model/wording.js';
import type { FormatName } from '../../output/format.js';
import type { Report } from '../../output/report.js';
import type { Database } from '../../swss/database.js';
import { account, commitWrite } from '../../swss/write/commit.js';
import { planWrite, usesProducer, type WritePlan } from '../../swss/write/plan.js';
import { needsRebuild } from '../../swss/write/producer.js';
import type { Invocation } from './context.js';
import type { GlobalOptions, WriteOptions } from './options.js';
import { openReport } from './reporting.js';

export type WriteCall = Invocation<GlobalOptions & WriteOptions>;

export function plan(
  { options, signal }: WriteCall,
  database: Database,
  edits: readonly Edit[],
  { distinct = true } = {},
): Promise<WritePlan> {
  return planWrite(database, edits, { via: options.via, raw: options.raw, distinct, signal });
}

/** What a user should know about how the rows travel. */
export function producerNotes({ database: { place }, changed, producerTables }: WritePlan): string[] {
  const produced = changed.filter(({ edit }) => usesProducer(producerTables, edit.redisKey, place));
  if (produced.length === 0) return [];
  const notes = [
    `using the producer protocol for ${[...producerTables].join(', ')}; the consumer writes the rows`,
  ];
  if (produced.some(needsRebuild))
    notes.push('the producer protocol cannot remove a field, so the consumer deletes and rebuilds such rows');
  return notes;
}

/** Writes the plans in order, unless this is a dry run. A failure or an interruption says what was written. */
export async function commit(
  { options, signal, messages }: WriteCall,
  plans: readonly WritePlan[],
  { atomic = true } = {},
): Promise<void> {
  if (options.dryRun) return;
  for (const [i, current] of plans.entries()) {
    const around = (message: string): string => {
      if (plans.length === 1) return message;
      const name = ({ database }: WritePlan): string => placeLabel(database.place);
      const before = plans.slice(0, i).map((other) => `; ${name(other)} was written in full`);
      const after = plans.slice(i + 1).map((other) => `; ${name(other)} was not written`);
      return `${name(current)}: ${message}${[...before, ...after].join('')}`;
    };
    let written = 0;
    const onProgress = (count: number): void => {
      written = count;
      if (count < current.changed.length)
        messages.progress(() => `wrote ${grouped(count)} of ${counted(current.changed.length, 'row')}`);
    };
    try {
      await commitWrite(current, { atomic, signal, onProgress });
    } catch (error) {
      if (error === signal.reason) messages.note(around(`interrupted; ${account(current, written, written)}`));
      // Status 2 promises that nothing was written.
      throw reworded(
        i > 0 && error instanceof InputError ? new ServerError('refused', error.message) : error,
        around,
      );
    }
  }
  messages.endProgress();
}

export async function reportChanges(report: Report, { database, changed }: WritePlan): Promise<void> {
  for (const chunk of inChunks(changed, 1000)) {
    await report.add(
      chunk.map(({ edit, before, after }): Change => changeOf(database.place, edit.redisKey, after, before)),
    );
  }
}

/** Commits one plan and prints what changed. */
export async function commitAndReport(call: WriteCall, format: FormatName, planned: WritePlan): Promise<void> {
  const report = await openReport(call, format, { showsChanges: true });
  await commit(call, [planned]);
  for (const note of producerNotes(planned)) call.messages.note(note);
  await reportChanges(report, planned);
  await report.end();
  if (call.options.dryRun) call.messages.note('dry run; nothing was written');
}
