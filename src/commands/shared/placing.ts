// Decides which database each row of a file belongs to.
import type { Input, Origin, Section } from '../../files/input.js';
import { parseInput } from '../../files/read-input.js';
import { TextSource } from '../../files/text.js';
import { findDatabase, BUILT_IN_CATALOG, DEFAULT_DATABASE, HOST_NAMESPACE } from '../../model/catalog.js';
import { obtain } from '../../model/collections.js';
import type { Edit } from '../../model/edit.js';
import { InputError, reworded } from '../../model/errors.js';
import { joinKey } from '../../model/key.js';
import { findMask, mention } from '../../model/secrets.js';
import { counted, quoted } from '../../model/wording.js';
import type { Database } from '../../swss/database.js';
import type { Switch } from '../../targets/switch.js';
import type { Invocation } from './context.js';
import type { GlobalOptions } from './options.js';
import { isSeveral, type Targets } from './targets.js';

type Call = Invocation<GlobalOptions>;

/** The part of an input that belongs to one database. */
export interface Placed {
  readonly database: Database;
  readonly edits: Edit[];
  readonly bareTables: Section['bareTables'];
}

export async function readInput({ stdin, signal, options, messages }: Call, path: string): Promise<Input> {
  const source = new TextSource(path, stdin, signal);
  const forConfigDb = findDatabase(BUILT_IN_CATALOG, options.db ?? DEFAULT_DATABASE)?.name === DEFAULT_DATABASE;
  const input = parseInput(source.name, await source.readAll(), { separator: options.separator, forConfigDb });
  for (const [kind, names] of input.skipped) {
    const examples = names.slice(0, 3).map((name) => quoted(mention(name, '|')));
    messages.note(
      `${input.name}: skipped ${counted(names.length, kind)}: ${examples.join(', ')}${names.length > 3 ? ', ...' : ''}`,
    );
  }
  return input;
}

/** A file of whole Redis keys does not name its database, but its separators can show that the choice is wrong. */
export function checkSeparators(
  { options, messages }: Call,
  input: Input,
  parts: readonly Placed[],
  { refuse }: { refuse: boolean },
): void {
  if ((input.format !== 'flat' && input.format !== 'redis-dump') || options.separator !== undefined) return;
  for (const { database, edits } of parts) {
    const other = database.separator === '|' ? ':' : '|';
    const splitsAt = (separator: string): boolean =>
      edits.some(({ redisKey }) => /[|:]/.exec(redisKey)?.[0] === separator);
    if (splitsAt(database.separator) || !splitsAt(other)) continue;
    const message = `${input.name} has keys split by '${other}', but ${database.name} uses '${database.separator}'; name its database with -d`;
    if (refuse && options.db === undefined) throw new InputError(message);
    messages.note(message);
  }
}

export interface PlacingRules {
  /** The database of rows that name none, when -d is not given. */
  readonly fallbackDb?: string;
  readonly refuseMasks: boolean;
}

/** Places the inputs of one run. -d and -n overrule what a file says, except that -n picks from a multi-ASIC file. */
export class Placer {
  readonly #call: Call;
  readonly #targets: Targets;
  readonly #device: Switch;
  readonly #rules: PlacingRules;
  /** The first origin of each database's rows, by input. */
  readonly #origins = new Map<string, Map<Database, Origin>>();

  constructor(call: Call, targets: Targets, verb: string, rules: PlacingRules) {
    if (isSeveral(call.options.db))
      throw new InputError(
        `${verb} takes one database in -d; without -d, tuples go to the databases that they name`,
      );
    this.#call = call;
    this.#targets = targets;
    this.#device = targets.onlySwitch(verb);
    this.#rules = rules;
  }

  async place(input: Input): Promise<Placed[]> {
    const { db, namespace } = this.#call.options;
    const picks = namespace !== undefined && (input.format === 'multi-asic' || isSeveral(namespace));
    const wanted =
      picks && namespace.toLowerCase() !== 'all'
        ? await this.#device.namespaces(namespace, this.#targets.leftOut)
        : undefined;
    const names = input.sections.map((section) => section.namespace);
    if (picks && names.length > 0 && names.every((name) => name === undefined)) {
      throw new InputError(`${input.name} is for one namespace; give -n one name`);
    }
    const lacking = input.format === 'multi-asic' && wanted?.find((name) => !names.includes(name));
    if (lacking)
      throw new InputError(`${input.name} has no namespace ${quoted(lacking)}; it has ${names.join(', ')}`);

    const placed = new Map<Database, Placed>();
    for (const section of input.sections) {
      const own = section.namespace ?? HOST_NAMESPACE;
      if (wanted && !wanted.includes(own)) {
        this.#call.messages.note(
          `${input.name}: skipped ${counted(section.rows.length, 'row')} of the namespace ${own}`,
        );
        continue;
      }
      const database = await this.#device
        .database(db ?? section.db ?? this.#rules.fallbackDb, picks ? own : (namespace ?? own))
        .catch((error: unknown) => {
          const fromFile =
            (db === undefined && section.db !== undefined) ||
            (namespace === undefined && section.namespace !== undefined);
          throw fromFile && error instanceof InputError
            ? reworded(error, (message) => `${input.name}: line ${section.rows.at(0)?.line ?? 1}: ${message}`)
            : error;
        });
      this.#checkOneOrigin(input, database, section);
      const into = obtain(placed, database, () => ({ database, edits: [], bareTables: [] }));
      for (const table of section.bareTables) into.bareTables.push(table);
      this.#addEdits(into, section, input.name);
    }
    return [...placed.values()];
  }

  #checkOneOrigin(input: Input, database: Database, { host, namespace }: Origin): void {
    const first = obtain(
      obtain(this.#origins, input.name, () => new Map()),
      database,
      () => ({ host, namespace }),
    );
    if (first.host !== host || (first.namespace ?? HOST_NAMESPACE) !== (namespace ?? HOST_NAMESPACE)) {
      const kind = first.host === host ? 'namespace' : 'host';
      throw new InputError(
        `${input.name} mixes rows of more than one ${kind}; pick one, as with: jq -c 'select(.${kind} == "NAME")'`,
      );
    }
  }

  #addEdits({ database: { separator }, edits }: Placed, { rows }: Section, name: string): void {
    for (const { kind, table, key, fields, remove, ttlMs, line } of rows) {
      const redisKey = joinKey(table, key, separator);
      const masked = this.#rules.refuseMasks && findMask(redisKey, separator, fields);
      if (masked) {
        throw new InputError(
          `${name}: line ${line}: ${masked} of ${quoted(mention(redisKey, separator))} is masked; restore the real secret or remove it`,
        );
      }
      edits.push({ kind, redisKey, fields, remove, ttlMs });
    }
  }
}
