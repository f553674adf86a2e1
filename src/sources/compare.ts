// The two sides of a diff, when one or both are files.
import { DEFAULT_DATABASE } from '../model/catalog.js';
import { refLabel } from '../model/database-ref.js';
import { isSeveral, onlyName, parseChoice, type Scope } from '../model/scope.js';
import { obtain } from '../support/collections.js';
import { InputError } from '../support/errors.js';
import type { Databases } from '../swss/databases.js';
import type { Pair } from '../swss/diff/diff.js';
import { HeldStore } from '../swss/held-store.js';
import type { LeftOut, Source, Store } from '../swss/source.js';
import { readInputs } from './files/inputs.js';
import type { Input } from './files/json/input.js';
import { checkKnown, guessDatabase, refOf } from './files/origins.js';
import { namedDatabase, Placer } from './files/placing.js';
import type { InputOptions } from './options.js';

/** Stands in for a server when both sides are files. */
function noServer(separator: string | undefined): Pick<Source, 'stores'> {
  const stores = new Map<string, Store>();
  return {
    async stores({ databases, namespaces }) {
      const ref = refOf({ db: onlyName(databases), namespace: onlyName(namespaces) }, separator);
      return [obtain(stores, refLabel(ref), () => new HeldStore(ref))];
    },
  };
}

/** A file that names no database is compared with the one that the other file names. */
function sharedDatabase(inputs: readonly Input[]): string | undefined {
  const names = new Set(
    inputs.flatMap((input) => input.sections.flatMap(({ db }) => db ?? namedDatabase(input) ?? [])),
  );
  return names.size === 1 ? [...names][0] : undefined;
}

/** Two dumps are compared with each other whatever they are called, as APPL_DB.json with APPL_STATE_DB.json. */
function scopeOfDumps(scope: Scope, inputs: readonly Input[]): Scope {
  if (inputs.length !== 2 || !inputs.every(({ hasWholeKeys }) => hasWholeKeys)) return scope;
  const [a, b] = inputs;
  return {
    databases: scope.databases ?? parseChoice(namedDatabase(a) ?? namedDatabase(b)),
    namespaces: scope.namespaces ?? parseChoice(a.named.namespace ?? b.named.namespace),
  };
}

/** The rows that loading the inputs into empty databases would give. */
async function hold(placer: Placer, inputs: readonly Input[]): Promise<Map<Store, HeldStore>> {
  const held = new Map<Store, HeldStore>();
  for (const input of inputs) {
    for (const { store, edits } of await placer.place(input)) {
      const into = obtain(held, store, () => new HeldStore(store.ref));
      into.isRecorded ||= input.format === 'recording';
      for (const edit of edits) into.apply(edit);
      for (const { others } of input.sections)
        for (const [redisKey, other] of others) into.others.set(redisKey, other);
    }
  }
  return held;
}

export interface FilePairs {
  readonly pairs: Pair[];
  /** Whether a bundle's other databases were passed over only because none was named. */
  readonly tookDefault: boolean;
}

/** @internal With one path, the other side is `databases`. */
export async function pairFiles(
  databases: Databases,
  paths: readonly string[],
  options: InputOptions,
  leftOut: LeftOut,
): Promise<FilePairs> {
  const { notice } = databases;
  const isLive = paths.length === 1;
  if (paths[0] === '-' && paths[1] === '-') throw new InputError('only one of A and B can be standard input');
  if (!isLive && typeof databases.scope.databases === 'object') databases.scope.databases.forEach(checkKnown);

  const broken = new Set<string>();
  const sides: Input[][] = [];
  for (const path of paths) {
    const inputs = await readInputs(path, databases.scope, {
      ...options,
      notice,
      repeats: 'last-wins',
      db: onlyName(databases.scope.databases),
      onBroken: (error, origin) => {
        broken.add(refLabel(refOf(origin)));
        leftOut(`${error.text}; skipping it`, error);
      },
    });
    for (const { name, sections } of inputs) if (sections.length === 0) notice(`${name} is empty`);
    sides.push(inputs);
  }

  const inputs = sides.flat();
  const scope = isLive ? databases.scope : scopeOfDumps(databases.scope, inputs);
  const mayGuess = !isLive && options.separator === undefined;
  const fallbackDb = sharedDatabase(inputs) ?? (mayGuess ? inputs.map(guessDatabase).find(Boolean) : undefined);
  const source = isLive ? databases.source : noServer(options.separator);
  const trustsSeparator = options.separator !== undefined || (isLive && scope.databases !== undefined);
  const placer = new Placer({ source, scope, notice }, { fallbackDb, writes: false, trustsSeparator });
  const a = await hold(placer, sides[0]);
  const b = isLive ? undefined : await hold(placer, sides[1]);

  const stores = new Set([...a.keys(), ...(b?.keys() ?? [])]);
  if (isLive && (stores.size === 0 || isSeveral(scope.namespaces))) {
    const names =
      scope.databases === 'all' && stores.size > 0
        ? [...new Set(Array.from(stores, ({ ref }) => ref.db))]
        : scope.databases;
    for (const store of await databases.source.stores(
      { ...scope, databases: names ?? parseChoice(fallbackDb) },
      leftOut,
    ))
      stores.add(store);
  }
  const pairs = [...stores]
    .filter(({ ref }) => !broken.has(refLabel({ ...ref, host: undefined })))
    .map((store) => ({
      a: a.get(store) ?? new HeldStore(store.ref),
      b: b ? (b.get(store) ?? new HeldStore(store.ref)) : store,
    }));
  const tookDefault =
    scope.databases === undefined &&
    inputs.some(({ format, named }) => format === 'bundle' && named.db === DEFAULT_DATABASE);
  return { pairs, tookDefault };
}
