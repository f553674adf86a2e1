// Decides which database each row of a file belongs to.
import { BUILT_IN_CATALOG, DEFAULT_DATABASE, findDatabase, HOST_NAMESPACE } from '../../model/catalog.js';
import type { Edit } from '../../model/edit.js';
import { joinKey } from '../../model/key.js';
import { isSeveral, onlyName } from '../../model/scope.js';
import { findMask, mention } from '../../model/secrets.js';
import { obtain } from '../../support/collections.js';
import { InputError, reworded } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import { counted, quoted } from '../../support/wording.js';
import type { Databases } from '../../swss/databases.js';
import type { Placed } from '../../swss/load.js';
import type { Store } from '../../swss/source.js';
import type { InputOptions } from '../options.js';
import type { Input, Origin, Section } from './input.js';
import { parseInput } from './read-input.js';
import { TextSource } from './text.js';

export async function readInput(
  { scope, notice }: Databases,
  path: string,
  options: InputOptions,
): Promise<Input> {
  const source = new TextSource(path, options);
  const forConfigDb =
    findDatabase(BUILT_IN_CATALOG, onlyName(scope.databases) ?? DEFAULT_DATABASE)?.name === DEFAULT_DATABASE;
  const input = parseInput(source.name, await source.readAll(), { separator: options.separator, forConfigDb });
  for (const [kind, names] of input.skipped) {
    const examples = names.slice(0, 3).map((name) => quoted(mention(name, '|')));
    notice(
      `${input.name}: skipped ${counted(names.length, kind)}: ${examples.join(', ')}${names.length > 3 ? ', ...' : ''}`,
    );
  }
  return input;
}

/** A file of whole Redis keys does not name its database, but its separators can show that the choice is wrong. */
export function checkSeparators(
  { scope, notice }: Databases,
  input: Input,
  parts: readonly Placed[],
  { refuse }: { refuse: boolean },
): void {
  if (input.format !== 'flat' && input.format !== 'redis-dump') return;
  for (const { store, edits } of parts) {
    const { db, separator } = store.ref;
    const other = separator === '|' ? ':' : '|';
    const splitsAt = (wanted: string): boolean =>
      edits.some(({ redisKey }) => /[|:]/.exec(redisKey)?.[0] === wanted);
    if (!'|:'.includes(separator) || splitsAt(separator) || !splitsAt(other)) continue;
    const message = `${input.name} has keys split by '${other}', but ${db} uses '${separator}'; name its database with ${option('db')}`;
    if (refuse && scope.databases === undefined) throw new InputError(message);
    notice(message);
  }
}

export interface PlacingRules {
  /** The database of rows that name none, when -d is not given. */
  readonly fallbackDb?: string;
  readonly refuseMasks: boolean;
}

/** Places the inputs of one run. -d and -n overrule what a file says, except that -n picks from a multi-ASIC file. */
export class Placer {
  readonly #databases: Databases;
  readonly #rules: PlacingRules;
  /** The first origin of each database's rows, by input. */
  readonly #origins = new Map<string, Map<Store, Origin>>();

  constructor(databases: Databases, action: string, rules: PlacingRules) {
    if (isSeveral(databases.scope.databases))
      throw new InputError(
        `${action} takes one database in ${option('db')}; without it, tuples go to the databases that they name`,
      );
    if (databases.source.hosts.length > 1)
      throw new InputError(`${action} takes one switch; give ${option('ssh')} one host`);
    this.#databases = databases;
    this.#rules = rules;
  }

  async place(input: Input): Promise<Placed[]> {
    const { scope, source, notice } = this.#databases;
    const [db, namespace] = [onlyName(scope.databases), onlyName(scope.namespaces)];
    const picks =
      scope.namespaces !== undefined && (input.format === 'multi-asic' || isSeveral(scope.namespaces));
    const wanted = picks && scope.namespaces !== 'all' ? scope.namespaces : undefined;
    const names = input.sections.map((section) => section.namespace);
    if (picks && names.length > 0 && names.every((name) => name === undefined)) {
      throw new InputError(`${input.name} is for one namespace; give ${option('namespace')} one name`);
    }
    const lacking = input.format === 'multi-asic' && wanted?.find((name) => !names.includes(name));
    if (lacking)
      throw new InputError(`${input.name} has no namespace ${quoted(lacking)}; it has ${names.join(', ')}`);

    const placed = new Map<Store, { store: Store; edits: Edit[]; bareTables: Section['bareTables'] }>();
    for (const section of input.sections) {
      const own = section.namespace ?? HOST_NAMESPACE;
      if (wanted && !wanted.includes(own)) {
        notice(`${input.name}: skipped ${counted(section.rows.length, 'row')} of the namespace ${own}`);
        continue;
      }
      const name = db ?? section.db ?? this.#rules.fallbackDb;
      const [store] = await source
        .stores(
          {
            databases: name === undefined ? undefined : [name],
            namespaces: [picks ? own : (namespace ?? own)],
          },
          notice,
        )
        .catch((error: unknown) => {
          const fromFile =
            (db === undefined && section.db !== undefined) ||
            (namespace === undefined && section.namespace !== undefined);
          throw fromFile && error instanceof InputError
            ? reworded(error, (message) => `${input.name}: line ${section.rows.at(0)?.line ?? 1}: ${message}`)
            : error;
        });
      this.#checkOneOrigin(input, store, section);
      const into = obtain(placed, store, () => ({ store, edits: [], bareTables: [] }));
      for (const table of section.bareTables) into.bareTables.push(table);
      this.#addEdits(into.edits, store.ref.separator, section, input.name);
    }
    return [...placed.values()];
  }

  #checkOneOrigin(input: Input, store: Store, { host, namespace }: Origin): void {
    const first = obtain(
      obtain(this.#origins, input.name, () => new Map()),
      store,
      () => ({ host, namespace }),
    );
    if (first.host !== host || (first.namespace ?? HOST_NAMESPACE) !== (namespace ?? HOST_NAMESPACE)) {
      const kind = first.host === host ? 'namespace' : 'host';
      throw new InputError(
        `${input.name} mixes rows of more than one ${kind}; pick one, as with: jq -c 'select(.${kind} == "NAME")'`,
      );
    }
  }

  #addEdits(edits: Edit[], separator: string, { rows }: Section, name: string): void {
    for (const { kind, table, key, fields, remove, ttlMs, type, partial, line } of rows) {
      const redisKey = joinKey(table, key, separator);
      const masked = this.#rules.refuseMasks && findMask(redisKey, separator, fields);
      if (masked) {
        throw new InputError(
          `${name}: line ${line}: ${masked} of ${quoted(mention(redisKey, separator))} is masked; restore the real secret or remove it`,
        );
      }
      edits.push(
        type || partial
          ? { kind, redisKey, fields, remove, type, partial }
          : { kind, redisKey, fields, remove, ttlMs },
      );
    }
  }
}
