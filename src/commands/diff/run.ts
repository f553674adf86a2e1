import type { Input } from '../../files/input.js';
import { type Change, changeOf, redisKeyOf } from '../../model/change.js';
import { applyEdit } from '../../model/edit.js';
import { InputError } from '../../model/errors.js';
import { FieldFilter } from '../../model/field-filter.js';
import { EMPTY_ROW, looksSame, type Row } from '../../model/row.js';
import { Selector } from '../../model/selector.js';
import { counted } from '../../model/wording.js';
import type { Database } from '../../swss/database.js';
import { listRows } from '../../swss/listing.js';
import { Exit, type Invocation } from '../shared/context.js';
import type { GlobalOptions } from '../shared/options.js';
import { type Placed, Placer, readInput, checkSeparators } from '../shared/placing.js';
import { CHANGE_FORMATS, chooseFormat, openReport } from '../shared/reporting.js';
import { isSeveral, Targets } from '../shared/targets.js';
import type { DiffOptions } from './verb.js';

type Call = Invocation<GlobalOptions & DiffOptions>;

/** The rows that loading the input into an empty database would give. */
function rowsOf(parts: readonly Placed[], database: Database, selector: Selector): Map<string, Row> {
  const rows = new Map<string, Row>();
  for (const edit of parts.find((part) => part.database === database)?.edits ?? []) {
    if (!selector.matches(edit.redisKey)) continue;
    const row = applyEdit(rows.get(edit.redisKey), edit);
    if (row) rows.set(edit.redisKey, row);
    else rows.delete(edit.redisKey);
  }
  return rows;
}

/** A file that names no database is compared with the one that the other file names. */
function namedDatabase(inputs: readonly Input[]): string | undefined {
  const names = new Set(inputs.flatMap(({ sections }) => sections.flatMap(({ db }) => db ?? [])));
  return names.size === 1 ? [...names][0] : undefined;
}

async function differences(
  call: Call,
  database: Database,
  a: readonly Placed[],
  b: readonly Placed[] | undefined,
): Promise<Change[]> {
  const { options, messages, signal } = call;
  const filter = new FieldFilter(options.field, options.ignoreField);
  const selector = Selector.of(options.table ?? ['*'], [], database.separator);
  const left = rowsOf(a, database, selector);
  const changes: Change[] = [];

  const compare = (redisKey: string, row: Row): void => {
    const prev = left.get(redisKey);
    left.delete(redisKey);
    if (!prev) return add(redisKey, row, undefined);
    if (looksSame(filter.chosen(prev), filter.chosen(row), options.raw ?? false)) return;
    // A SET replaces the whole row, so the fields that were left out keep A's values.
    const whole = filter.isActive ? [...filter.others(prev), ...filter.chosen(row)] : row;
    changes.push(changeOf(database.place, redisKey, whole.length > 0 ? whole : EMPTY_ROW, prev));
  };
  const add = (redisKey: string, row: Row | undefined, prev: Row | undefined): void => {
    if (!options.field || filter.chosen(row ?? prev ?? []).length > 0)
      changes.push(changeOf(database.place, redisKey, row, prev));
  };

  if (b) for (const [redisKey, row] of rowsOf(b, database, selector)) compare(redisKey, row);
  else {
    let count = 0;
    for await (const batch of listRows(database, selector)) {
      signal.throwIfAborted();
      count += batch.length;
      messages.progress(() => `read ${counted(count, 'row')}`);
      for (const change of batch) compare(redisKeyOf(change), change.row ?? []);
    }
    messages.endProgress();
  }
  for (const [redisKey, prev] of left) add(redisKey, undefined, prev);
  return changes;
}

export async function runDiff(call: Call): Promise<number> {
  const { args, options, messages } = call;
  if (args[0] === '-' && args[1] === '-') throw new InputError('only one of A and B can be standard input');
  const format = chooseFormat(call, CHANGE_FORMATS);
  const targets = await Targets.open(call);
  const inputs: Input[] = [];
  for (const path of args) inputs.push(await readInput(call, path));
  // A dump of no rows is an empty file, and so is a save that failed.
  for (const { name, sections } of inputs) if (sections.length === 0) messages.note(`${name} is empty`);
  const placer = new Placer(call, targets, 'diff', { fallbackDb: namedDatabase(inputs), refuseMasks: false });
  const a = await placer.place(inputs[0]);
  const b = inputs.length > 1 ? await placer.place(inputs[1]) : undefined;
  checkSeparators(call, inputs[0], a, { refuse: !b });

  const databases = new Set([...a, ...(b ?? [])].map(({ database }) => database));
  if (!b && (databases.size === 0 || isSeveral(options.namespace))) {
    for (const database of await targets.switches[0].select(
      options.db ?? namedDatabase(inputs),
      options.namespace,
      targets.leftOut,
    ))
      databases.add(database);
  }
  const report = await openReport(call, format, {
    showsChanges: true,
    sort: true,
    labelled: databases.size > 1,
  });
  let count = 0;
  for (const database of databases) {
    const changes = await differences(call, database, a, b);
    count += changes.length;
    await report.add(changes);
  }
  await report.end(call.signal);
  if (call.stdout.isTerminal)
    messages.aside(
      count === 0 ? 'no differences' : `${counted(count, 'row')} ${count === 1 ? 'differs' : 'differ'}`,
    );
  return count === 0 ? Exit.done : Exit.no;
}
