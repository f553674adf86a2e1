import { type Change, changeOf } from '../model/change.js';
import { applyEdit } from '../model/edit.js';
import type { Row } from '../model/row.js';
import { isSeveral, parseChoice } from '../model/scope.js';
import { Selector } from '../model/selector.js';
import { InputError } from '../support/errors.js';
import type { Databases } from '../swss/databases.js';
import { differences, type DiffOptions } from '../swss/diff.js';
import type { Placed } from '../swss/load.js';
import type { Store } from '../swss/source.js';
import type { Input } from './files/input.js';
import { checkSeparators, Placer, readInput } from './files/placing.js';
import type { InputOptions } from './options.js';

/** The rows that loading the input into an empty database would give. */
function rowsOf(parts: readonly Placed[], store: Store, selector: Selector): Map<string, Row> {
  const rows = new Map<string, Row>();
  for (const edit of parts.find((part) => part.store === store)?.edits ?? []) {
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

/** @internal The differences of each database. */
export async function compareFiles(
  databases: Databases,
  paths: readonly string[],
  options: DiffOptions & InputOptions,
): Promise<Change[][]> {
  const { scope, source, notice } = databases;
  if (paths[0] === '-' && paths[1] === '-') throw new InputError('only one of A and B can be standard input');
  const inputs: Input[] = [];
  for (const path of paths) inputs.push(await readInput(databases, path, options));
  for (const { name, sections } of inputs) if (sections.length === 0) notice(`${name} is empty`);
  const fallbackDb = namedDatabase(inputs);
  const placer = new Placer(databases, 'diff', { fallbackDb, refuseMasks: false });
  const a = await placer.place(inputs[0]);
  const b = inputs.length > 1 ? await placer.place(inputs[1]) : undefined;
  checkSeparators(databases, inputs[0], a, { refuse: !b });

  const stores = new Set([...a, ...(b ?? [])].map(({ store }) => store));
  if (!b && (stores.size === 0 || isSeveral(scope.namespaces))) {
    for (const store of await source.stores(
      { ...scope, databases: scope.databases ?? parseChoice(fallbackDb) },
      notice,
    ))
      stores.add(store);
  }
  const found: Change[][] = [];
  for (const store of stores) {
    const { ref } = store;
    const selector = new Selector(options, ref.separator);
    const right = b
      ? [Array.from(rowsOf(b, store, selector), ([redisKey, row]) => changeOf(ref, redisKey, row))]
      : store.list(selector);
    found.push(await differences(ref, rowsOf(a, store, selector), right, options));
  }
  return found;
}
