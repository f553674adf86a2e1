// Takes the parts of an input to the databases of a server.
import { HOST_NAMESPACE } from '../../model/catalog.js';
import { refLabel } from '../../model/database-ref.js';
import { joinKey, splitKey } from '../../model/key.js';
import { isSeveral } from '../../model/scope.js';
import { findMask, hasSecretKeys, mention } from '../../model/secrets.js';
import type { TableChoice } from '../../model/selector.js';
import type { Origin } from '../../model/tuple/read.js';
import { obtain } from '../../support/collections.js';
import { InputError, reworded } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import { counted, quoted } from '../../support/wording.js';
import type { Databases } from '../../swss/databases.js';
import type { ServerStore } from '../../swss/source.js';
import { type LoadOptions, type Placed, planPlaced, selected } from '../../swss/write/load.js';
import { beforeWriting } from '../../swss/write/store-writer.js';
import type { WritePlan } from '../../swss/write/write-plan.js';
import type { Loadable, LoadInputOptions } from '../options.js';
import { allParts, arrivingParts, type Part } from './edits.js';
import { Inputs } from './inputs.js';
import { Input, type InputRow, rejoined } from './json/input.js';
import { checkSeparator, inScope, lacking, mover, refOf } from './origin.js';
import { SavedSource } from './source.js';

function placeOf({ name }: Input, line: number | undefined): string {
  return line === undefined ? name : `${name}: line ${line}`;
}

function inputsOf(
  { scope, notice }: Databases,
  loadable: Loadable,
  options: LoadInputOptions,
  follows = false,
): Inputs {
  const onProgress = (bytes: number | undefined): void => options.onBytes?.(bytes ?? 0);
  return new Inputs([loadable], scope, {
    ...options,
    notice,
    onProgress,
    follows,
    overrules: true,
    hasServer: true,
    writes: true,
  });
}

/** Finds the store of each part, and sees to it that no two origins end in one. */
class Placer {
  readonly #databases: Databases;
  readonly #choice: TableChoice;
  readonly #stores = new Map<string, ServerStore>();
  readonly #origins = new Map<ServerStore, Origin>();

  constructor(databases: Databases, choice: TableChoice) {
    this.#databases = databases;
    this.#choice = choice;
  }

  async #storeAt({ db, namespace = HOST_NAMESPACE }: Origin, { input, rows }: Part): Promise<ServerStore> {
    const { scope, notice } = this.#databases;
    const wanted = { databases: db === undefined ? undefined : [db], namespaces: [namespace] };
    const identity = JSON.stringify(wanted);
    try {
      const store =
        this.#stores.get(identity) ?? (await this.#databases.servers('a write').stores(wanted, notice))[0];
      this.#stores.set(identity, store);
      return store;
    } catch (error) {
      const isFromFile =
        (!scope.databases && db !== undefined) || (!scope.namespaces && namespace !== HOST_NAMESPACE);
      throw isFromFile && error instanceof InputError
        ? reworded(error, (text) => `${placeOf(input, rows[0]?.line)}: ${text}`)
        : error;
    }
  }

  #checkOneOrigin({ input, origin }: Part, store: ServerStore): void {
    const [first, next] = [obtain(this.#origins, store, () => origin), origin].map((one) =>
      refOf({ ...one, db: one.db ?? store.ref.db }),
    );
    const isMoved = this.#databases.scope.databases !== undefined;
    const member = (['host', 'namespace', 'db'] as const).find(
      (part) => first[part] !== next[part] && (part !== 'db' || isMoved),
    );
    if (!member) return;
    const kind =
      member === 'db' ? `database (${first.db} and ${next.db}); leave out ${option('db')}, or` : `${member};`;
    throw new InputError(
      `${input.name} mixes rows of more than one ${kind} pick one, as with: jq -c 'select(.${member} == "NAME")'`,
    );
  }

  /** Takes the rows out of the part. At a selected one with a mask it gives those before, and the fault. */
  async place(part: Part, to: Origin): Promise<{ store: ServerStore; edits: InputRow[]; fault?: InputError }> {
    const { input, separator } = part;
    const { scope, notice } = this.#databases;
    const store = await this.#storeAt(to, part);
    const { ref } = store;
    this.#checkOneOrigin(part, store);
    const edits = part.rows.splice(0);
    if (input.hasWholeKeys)
      checkSeparator(
        input.name,
        edits.map(({ redisKey }) => redisKey),
        ref,
        { scope, notice, isTrusted: scope.databases !== undefined },
      );
    for (let i = 0; i < edits.length; i++) {
      const { redisKey, fields, line } = (edits[i] = rejoined(edits[i], separator, ref.separator));
      const masked = findMask(redisKey, ref.separator, fields);
      if (masked) input.isScrubbed = true;
      if (!masked || selected(store, [edits[i]], this.#choice).length === 0) continue;
      const text = `${placeOf(input, line)}: ${masked} of ${quoted(mention(redisKey, ref.separator))} is masked; restore the real secret or remove it`;
      return { store, edits: edits.slice(0, i), fault: new InputError(text) };
    }
    return { store, edits };
  }
}

/** Deleting what an input lacks needs an input that shows that it is whole. */
function checkWhole(
  { name, format, endsWhole, hasChanges, hasListing }: Input,
  { prune, exact }: LoadOptions,
): void {
  const flag = option(exact ? 'exact' : 'prune');
  if ((prune || exact) && !endsWhole)
    throw new InputError(
      `${name} is not a regular file, and may have been cut between two lines, so it cannot go with ${flag}; save it to a file first, or pipe one JSON document, as from dump -o config or jq -s`,
    );
  // A replay knows which of its tables are whole, and tuples do not say.
  if ((exact || (prune && format === 'tuples')) && hasChanges && !hasListing)
    throw new InputError(
      `${name} holds changes, and not all the rows of a database, so it cannot go with ${flag}`,
    );
}

export async function planWhole(
  databases: Databases,
  loadable: Loadable,
  options: LoadOptions & LoadInputOptions,
): Promise<WritePlan> {
  const { scope, notice } = databases;
  const inputs = inputsOf(databases, loadable, options);
  const { read, parts } = await allParts(inputs);
  for (const input of read) checkWhole(input, options);
  const move = mover(
    parts.map(({ origin }) => origin),
    read,
    scope,
  );
  const [missing] =
    parts.length > 0
      ? lacking(
          inputs.name,
          scope,
          parts.map(({ origin }) => move(origin)),
        )
      : [];
  if (missing) throw missing;
  return beforeWriting(async () => {
    const placer = new Placer(databases, options);
    const placed = new Map<ServerStore, Placed>();
    for (const part of parts) {
      const { input, origin, rows, bareTables, knowledge, letGo } = part;
      if (!inScope(move(origin), scope)) {
        notice(
          `${input.name}: skipped ${counted(rows.length, 'row')} of ${inScope(origin, { ...scope, databases: undefined }) ? refLabel(refOf(origin)) : `the namespace ${origin.namespace ?? HOST_NAMESPACE}`}`,
        );
        continue;
      }
      const { store, edits, fault } = await placer.place(part, move(origin));
      if (fault) throw fault;
      const earlier = placed.get(store);
      const isAbsent = (redisKey: string): boolean => {
        const { table, key } = splitKey(redisKey, store.ref.separator);
        const own = joinKey(table, key, part.separator);
        const isHidden = letGo?.has(own) || input.skips(table) || (hasSecretKeys(table) && input.isScrubbed);
        return !isHidden && (knowledge?.isAbsent(own) ?? true);
      };
      placed.set(store, {
        store,
        isAbsent,
        edits: earlier?.edits.concat(edits) ?? edits,
        bareTables: [...(earlier?.bareTables ?? []), ...bareTables],
      });
    }
    return planPlaced(databases, [...placed.values()], read[0]?.format === 'swssconfig', options);
  });
}

/** The origins in a file of tuples, up to any fault. A pipe cannot show them beforehand. */
async function originsAhead(inputs: Inputs): Promise<Origin[]> {
  const { tuples, canReadAgain } = await inputs.contents();
  const origins = new Map<string, Origin>();
  try {
    for await (const { origin } of canReadAgain && tuples.length > 0 ? arrivingParts(inputs, () => {}) : [])
      origins.set(JSON.stringify(origin), origin);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  return [...origins.values()];
}

/** A pipe does not show whether it has one database or several, so one `-d` moves it, and a second database is refused. */
export async function* placedAsTheyCome(
  databases: Databases,
  loadable: Loadable,
  options: TableChoice & LoadInputOptions,
): AsyncGenerator<Pick<Placed, 'store' | 'edits'>> {
  const { scope, notice } = databases;
  const placer = new Placer(databases, options);
  const inputs = inputsOf(databases, loadable, options, true);
  const ahead = (scope.databases ?? scope.namespaces) ? await originsAhead(inputs) : [];
  let isEmpty = true;
  for await (const part of arrivingParts(inputs, notice)) {
    const { origin, input } = part;
    const to = isSeveral(scope.namespaces) ? origin : mover([origin, ...ahead], [input], scope)(origin);
    if (!inScope(to, scope)) continue;
    isEmpty = false;
    const { fault, ...placed } = await placer.place(part, to);
    yield placed;
    if (fault) throw fault;
  }
  // The whole file can tell why.
  if (isEmpty && (await inputs.contents()).canReadAgain) await new SavedSource(inputs).stores(scope, () => {});
}
