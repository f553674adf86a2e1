// Decides which database each row of a file belongs to.
import { DEFAULT_DATABASE, HOST_NAMESPACE } from '../../model/catalog.js';
import type { Edit } from '../../model/edit.js';
import { unpackRow } from '../../model/row.js';
import { isSeveral, onlyName, type Scope } from '../../model/scope.js';
import { findMask, MASK, mention } from '../../model/secrets.js';
import type { Origin } from '../../model/tuple/read.js';
import { obtain } from '../../support/collections.js';
import { InputError, reworded } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import { counted, quoted } from '../../support/wording.js';
import type { Notice, Source, Store } from '../../swss/source.js';
import type { Placed } from '../../swss/write/load.js';
import { type Input, type InputRow, rejoined, type Section } from './json/input.js';
import { canonical, inScope, usualSeparator } from './origins.js';

export interface Destination {
  readonly source: Pick<Source, 'stores'>;
  readonly scope: Scope;
  readonly notice: Notice;
}

export interface PlacingRules {
  /** The database of rows that name none, when the scope names none. */
  readonly fallbackDb?: string;
  /** Refuse masks, which would overwrite real secrets. */
  readonly writes: boolean;
  /** Whether to trust a separator that the keys do not have. */
  readonly trustsSeparator: boolean;
}

/** A saved configuration is called config_db.json wherever it is meant to go, so that name says nothing. */
export function namedDatabase({ named, format }: Input): string | undefined {
  return named.db === DEFAULT_DATABASE && format !== 'bundle' ? undefined : named.db;
}

function placeOf({ name }: Input, line: number | undefined): string {
  return line === undefined ? name : `${name}: line ${line}`;
}

/** Places the inputs of one run. One -d or -n overrules what a file says, and several pick from it. */
export class Placer {
  readonly #to: Destination;
  readonly #rules: PlacingRules;
  readonly #stores = new Map<string, Store>();
  /** The first origin of each database's rows, by input. */
  readonly #origins = new Map<string, Map<Store, Origin>>();

  constructor(to: Destination, rules: PlacingRules) {
    this.#to = to;
    this.#rules = rules;
  }

  /** Takes the rows out of the input. */
  async place(input: Input): Promise<Placed[]> {
    const { scope, notice } = this.#to;
    const { name, format, named, sections } = input;
    const picks = scope.namespaces !== undefined && (format === 'multi-asic' || isSeveral(scope.namespaces));
    const names = sections.map(({ namespace }) => namespace ?? named.namespace);
    const wasPicked = format === 'bundle' || format === 'recording';
    if (picks && !wasPicked && names.length > 0 && names.every((own) => own === undefined))
      throw new InputError(`${name} is for one namespace; give ${option('namespace')} one name`);
    const wanted = picks && scope.namespaces !== 'all' ? scope.namespaces : undefined;
    const lacking = format === 'multi-asic' && wanted?.find((own) => !names.includes(own));
    if (lacking)
      throw new InputError(`${name} has no namespace ${quoted(lacking)}; it has ${names.join(', ')}`);

    const placed = new Map<Store, { store: Store; edits: Edit[]; bareTables: Section['bareTables'] }>();
    for (const [i, section] of sections.entries()) {
      const own = names[i] ?? HOST_NAMESPACE;
      if (wanted && !wanted.includes(own)) {
        notice(`${name}: skipped ${counted(section.rows.length, 'row')} of the namespace ${own}`);
        continue;
      }
      const store = await this.storeFor(input, section, section.rows[0]?.line, picks);
      if (isSeveral(scope.databases) && !inScope(store.ref, { ...scope, namespaces: undefined })) continue;
      this.#checkSeparator(input, section, store);
      const into = obtain(placed, store, () => ({ store, edits: [], bareTables: [] }));
      for (const table of section.bareTables) into.bareTables.push(table);
      const rows = section.rows.splice(0);
      for (const [at, row] of rows.entries())
        rows[at] = this.checked(input, rejoined(row, section.separator, store.ref.separator), store);
      into.edits = into.edits.length === 0 ? rows : into.edits.concat(rows);
    }
    return [...placed.values()];
  }

  async storeFor(input: Input, origin: Origin, line: number | undefined, picks = false): Promise<Store> {
    const { scope, source, notice } = this.#to;
    const [db, namespace] = [onlyName(scope.databases), picks ? undefined : onlyName(scope.namespaces)];
    const [ownDb, ownNamespace] = [
      origin.db ?? namedDatabase(input),
      origin.namespace ?? input.named.namespace,
    ];
    const name = db ?? ownDb ?? this.#rules.fallbackDb;
    const wanted = {
      databases: name === undefined ? undefined : [name],
      namespaces: [namespace ?? ownNamespace ?? HOST_NAMESPACE],
    };
    const identity = JSON.stringify(wanted);
    let store = this.#stores.get(identity);
    try {
      store ??= (await source.stores(wanted, notice))[0];
    } catch (error) {
      const fromFile = (!db && ownDb !== undefined) || (!namespace && ownNamespace !== undefined);
      throw fromFile && error instanceof InputError
        ? reworded(error, (message) => `${placeOf(input, line)}: ${message}`)
        : error;
    }
    this.#stores.set(identity, store);
    this.#checkOneOrigin(input, store, {
      db: db && origin.db && canonical(origin.db),
      namespace: ownNamespace,
      host: origin.host,
    });
    return store;
  }

  #checkOneOrigin({ name }: Input, store: Store, origin: Origin): void {
    const origins = obtain(this.#origins, name, () => new Map<Store, Origin>());
    const first = origins.get(store) ?? origin;
    origins.set(store, first.db ? first : { ...first, db: origin.db });
    const mixes = (kind: string, member: string, advice = ''): InputError =>
      new InputError(
        `${name} mixes rows of more than one ${kind}; ${advice}pick one, as with: jq -c 'select(.${member} == "NAME")'`,
      );
    if (first.host !== origin.host) throw mixes('host', 'host');
    if ((first.namespace ?? HOST_NAMESPACE) !== (origin.namespace ?? HOST_NAMESPACE))
      throw mixes('namespace', 'namespace');
    if (first.db && origin.db && first.db !== origin.db)
      throw mixes(`database (${first.db} and ${origin.db})`, 'db', `leave out ${option('db')}, or `);
  }

  /** A file of whole Redis keys does not name its database, but its separators can show that the choice is wrong. */
  #checkSeparator(input: Input, { rows }: Section, { ref }: Store): void {
    if (!input.hasWholeKeys || !'|:'.includes(ref.separator)) return;
    const usual = usualSeparator(rows.map(({ redisKey }) => redisKey)) ?? ref.separator;
    if (usual === ref.separator) return;
    const advice = this.#to.scope.databases
      ? `check ${option('db')}, or give ${option('separator')}`
      : `name its database with ${option('db')}`;
    const message = `${input.name} has keys split by '${usual}', but ${ref.db} uses '${ref.separator}'; ${advice}`;
    if (!this.#rules.trustsSeparator) throw new InputError(message);
    this.#to.notice(message);
  }

  checked(input: Input, row: InputRow, { ref: { separator } }: Store): InputRow {
    const { redisKey, fields } = row;
    const mayBeMasked =
      this.#rules.writes && (typeof fields !== 'string' || fields.includes(MASK) || redisKey.includes(MASK));
    const masked = mayBeMasked && findMask(redisKey, separator, unpackRow(fields));
    if (!masked) return row;
    throw new InputError(
      `${placeOf(input, row.line)}: ${masked} of ${quoted(mention(redisKey, separator))} is masked; restore the real secret or remove it`,
    );
  }
}
