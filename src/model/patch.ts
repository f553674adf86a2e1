// Changes of CONFIG_DB as an RFC 6902 patch of config_db.json, which `config apply-patch` validates and applies.
import { InputError } from '../support/errors.js';
import { quoted } from '../support/wording.js';
import { DEFAULT_DATABASE, HOST_NAMESPACE } from './catalog.js';
import type { Change } from './change.js';
import type { FieldValue } from './fields.js';
import { joinKey } from './key.js';
import { mention } from './secrets.js';
import { type Fields, toFields } from './tuple/tuple.js';

export type PatchOperation =
  | {
      readonly op: 'add' | 'replace';
      readonly path: string;
      readonly value: FieldValue | Fields | Record<string, Fields>;
    }
  | { readonly op: 'remove'; readonly path: string };

/** The changes of one table, and how many rows it has before them, selected or not: Infinity if that is unknown. */
export interface TableChanges {
  readonly changes: readonly Change[];
  readonly rowsBefore: number;
}

function pointer(...names: string[]): string {
  return names.map((name) => `/${name.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

function checkPatchable({ ref, table, key, row = [], type }: Change, namespaced: boolean): void {
  if (ref.namespace && !namespaced)
    throw new InputError(
      `a patch cannot name ${ref.namespace}, because only a multi-ASIC switch takes namespaces in one`,
    );
  if (ref.db !== DEFAULT_DATABASE)
    throw new InputError(`a patch is for ${DEFAULT_DATABASE}, and this changes ${ref.db}`);
  if (type || key === '' || ![table, key, ...row].every((text) => text.isWellFormed()))
    throw new InputError(
      `${quoted(mention(joinKey(table, key, ref.separator), ref.separator))} cannot stand in a config_db.json, so no patch can change it`,
    );
}

function rowOperations({ row, prev }: Change, path: string): PatchOperation[] {
  if (!row) return prev ? [{ op: 'remove', path }] : [];
  const after = toFields(row, false);
  if (!prev) return [{ op: 'add', path, value: after }];
  const before = new Map(Object.entries(toFields(prev, false)));
  const operations: PatchOperation[] = [];
  for (const [name, value] of Object.entries(after)) {
    if (JSON.stringify(before.get(name)) !== JSON.stringify(value))
      operations.push({ op: before.has(name) ? 'replace' : 'add', path: path + pointer(name), value });
    before.delete(name);
  }
  for (const name of before.keys()) operations.push({ op: 'remove', path: path + pointer(name) });
  return operations;
}

/**
 * config_db.json has no empty tables, so a table comes with its first row and goes with its last.
 * On a multi-ASIC switch each path begins with its namespace.
 */
export function patchOf(
  tables: readonly TableChanges[],
  { namespaced }: { namespaced: boolean },
): PatchOperation[] {
  return tables.flatMap(({ changes, rowsBefore }): PatchOperation[] => {
    for (const change of changes) checkPatchable(change, namespaced);
    const [{ ref, table }] = changes;
    const path = pointer(...(namespaced ? [ref.namespace ?? HOST_NAMESPACE] : []), table);
    const rowsAfter = changes.reduce(
      (count, { row, prev }) => count + Number(!!row) - Number(!!prev),
      rowsBefore,
    );
    if (rowsAfter === 0) return rowsBefore === 0 ? [] : [{ op: 'remove', path }];
    if (rowsBefore > 0) return changes.flatMap((change) => rowOperations(change, path + pointer(change.key)));
    const rows = changes.flatMap(({ key, row }) => (row ? [[key, toFields(row, false)] as const] : []));
    return [{ op: 'add', path, value: Object.fromEntries(rows) }];
  });
}
