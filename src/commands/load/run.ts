import { followInput } from '../../files/read-input.js';
import { TextSource } from '../../files/text.js';
import { placeLabel } from '../../model/change.js';
import { deletion, type Edit, netEdits } from '../../model/edit.js';
import { reworded } from '../../model/errors.js';
import { splitKey } from '../../model/key.js';
import { Selector } from '../../model/selector.js';
import type { Report } from '../../output/report.js';
import type { Database } from '../../swss/database.js';
import { collect, listRowKeys } from '../../swss/listing.js';
import type { WritePlan } from '../../swss/write/plan.js';
import { confirmDeletion } from '../shared/confirm.js';
import { Exit, type Invocation } from '../shared/context.js';
import type { GlobalOptions } from '../shared/options.js';
import { type Placed, Placer, readInput, checkSeparators } from '../shared/placing.js';
import { CHANGE_FORMATS, chooseFormat, openReport, STREAM_FORMATS } from '../shared/reporting.js';
import { beforeWriting, Targets } from '../shared/targets.js';
import { commit, plan, producerNotes, reportChanges } from '../shared/writing.js';
import { Summary } from './summary.js';
import type { LoadOptions } from './verb.js';

type Call = Invocation<GlobalOptions & LoadOptions>;

export async function runLoad(call: Call): Promise<number> {
  const { options, messages } = call;
  const format = chooseFormat(call, options.follow ? STREAM_FORMATS : CHANGE_FORMATS);
  const placer = new Placer(call, await Targets.open(call), 'load', { refuseMasks: true });
  const summary = new Summary();
  const noted = new Set<string>();
  let report: Report | undefined;

  const write = async (plans: readonly WritePlan[]): Promise<void> => {
    await commit(call, plans, { atomic: !options.follow });
    for (const written of plans) {
      summary.add(written);
      for (const note of producerNotes(written)) if (noted.size < noted.add(note).size) messages.note(note);
      if (!options.dryRun && !options.output) continue;
      report ??= await openReport(call, format, { showsChanges: true, labelled: plans.length > 1 });
      await reportChanges(report, written);
    }
  };
  const summarize = (): void => {
    for (const line of summary.lines(options.dryRun ?? false)) messages.note(line);
  };

  if (options.follow) await follow(call, placer, write).finally(summarize);
  else {
    await write(await beforeWriting(() => planFile(call, placer)));
    await report?.end();
    summarize();
  }
  return Exit.done;
}

/** The Redis keys in `tables` that the edits do not mention. */
async function otherKeys(
  { signal }: Call,
  database: Database,
  tables: Iterable<string>,
  edits: readonly Edit[],
): Promise<string[]> {
  const names = [...tables];
  if (names.length === 0) return [];
  const mentioned = new Set(edits.map(({ redisKey }) => redisKey));
  const stored = await collect(listRowKeys(database, Selector.ofTables(names, database.separator)), signal);
  return stored.filter((redisKey) => !mentioned.has(redisKey));
}

function tablesOf({ database, edits, bareTables }: Placed): Set<string> {
  const tables = new Set(bareTables.filter(({ drop }) => !drop).map(({ name }) => name));
  for (const { redisKey } of edits) tables.add(splitKey(redisKey, database.separator).table);
  return tables;
}

async function planFile(call: Call, placer: Placer): Promise<WritePlan[]> {
  const { options } = call;
  const input = await readInput(call, call.args[0]);
  const parts = await placer.place(input);
  checkSeparators(call, input, parts, { refuse: true });

  const pruned: string[][] = [];
  for (const part of options.prune ? parts : [])
    pruned.push(await otherKeys(call, part.database, tablesOf(part), part.edits));
  if (options.prune) {
    const where = `that ${input.name} lacks from ${parts.map(({ database }) => placeLabel(database.place)).join(', ')}`;
    await confirmDeletion(call, pruned.flat().length, where);
  }

  const plans: WritePlan[] = [];
  for (const [i, { database, edits, bareTables }] of parts.entries()) {
    const dropped = await otherKeys(
      call,
      database,
      bareTables.filter(({ drop }) => drop).map(({ name }) => name),
      edits,
    );
    const net = netEdits(edits).map(
      (edit): Edit => (options.replace && edit.kind === 'merge' ? { ...edit, kind: 'replace' } : edit),
    );
    plans.push(await plan(call, database, net.concat([...dropped, ...(pruned.at(i) ?? [])].map(deletion))));
  }
  return plans;
}

/** Each tuple is written in its turn, so a mirror's subscribers see a DEL and a SET where the source had them. */
async function follow(
  call: Call,
  placer: Placer,
  write: (plans: readonly WritePlan[]) => Promise<void>,
): Promise<void> {
  let wrote = false;
  try {
    for await (const input of followInput(new TextSource(call.args[0], call.stdin, call.signal))) {
      const plans: WritePlan[] = [];
      for (const { database, edits } of await placer.place(input))
        plans.push(await plan(call, database, edits, { distinct: false }));
      await write(plans);
      wrote ||= plans.length > 0 && !call.options.dryRun;
    }
  } catch (error) {
    throw wrote
      ? reworded(error, (message) => `${message}; earlier tuples were written, as counted above`)
      : error;
  }
}
