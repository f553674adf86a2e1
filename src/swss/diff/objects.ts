// The difference of two ASICs whose OIDs are numbered differently.
import { ASIC_TABLE } from '../../model/asic.js';
import { type Change, changeOf } from '../../model/change.js';
import type { FieldCensus } from '../../model/field-census.js';
import { FieldFilter } from '../../model/field-filter.js';
import { compareRows, fromMap, type PackedRow, unpackRow } from '../../model/row.js';
import { Selector } from '../../model/selector.js';
import { groupBy, obtain } from '../../support/collections.js';
import type { Databases } from '../databases.js';
import { heldRows, type HeldStore } from '../held-store.js';
import { Namer } from '../names/namer.js';
import type { Store } from '../source.js';
import type { Difference, DiffOptions } from './diff.js';
import { identify, ObjectSet } from './identities.js';

interface Side {
  readonly held: HeldStore;
  readonly set: ObjectSet;
}

async function sideOf(databases: Databases, store: Store, signal: AbortSignal | undefined): Promise<Side> {
  const held = await heldRows(store, Selector.ofTables([ASIC_TABLE], store.ref.separator), signal);
  const namer = new Namer(databases);
  const set = new ObjectSet(held.rows, namer.namesOf(store));
  await namer.settle(store, (names) => [...set.objects.keys()].map((oid) => names.nameOf(oid)));
  return { held, set };
}

/** The Redis keys of the rows that the other side has no equal of. Equal rows are counted, since several may be alike. */
function withoutEquals([a, b]: readonly Side[], filter: FieldFilter): [string[], string[]] {
  const numbers = new Map<string, number>();
  const signer = ({ set }: Side) => {
    // Thousands of routes share a few rows.
    const known = new Map<PackedRow, number>();
    return (redisKey: string, row: PackedRow): string => {
      const number = obtain(known, row, () =>
        obtain(numbers, set.neutralRow(filter.chosen(unpackRow(row))), () => numbers.size),
      );
      return [set.neutral(redisKey), number].join(' ');
    };
  };
  const [signA, signB] = [signer(a), signer(b)];
  const unmatched = new Map<string, string | Set<string>>();
  for (const [redisKey, row] of a.held.rows) {
    if (!redisKey.startsWith(ASIC_TABLE)) continue;
    const signature = signA(redisKey, row);
    const alike = unmatched.get(signature);
    unmatched.set(
      signature,
      alike === undefined ? redisKey : (typeof alike === 'string' ? new Set([alike]) : alike).add(redisKey),
    );
  }
  const onlyInB: string[] = [];
  const take = (redisKey: string, signature: string, isLastTry: boolean): boolean => {
    const alike = unmatched.get(signature);
    if (alike instanceof Set) return alike.delete(isLastTry ? (alike.values().next().value ?? '') : redisKey);
    return (isLastTry || redisKey.endsWith('}') || alike === redisKey) && unmatched.delete(signature);
  };
  // Among objects that are alike, one that kept its OID is the same one.
  const deferred: [string, string][] = [];
  for (const [redisKey, row] of b.held.rows) {
    const signature = redisKey.startsWith(ASIC_TABLE) && signB(redisKey, row);
    if (signature && !take(redisKey, signature, false)) deferred.push([redisKey, signature]);
  }
  for (const [redisKey, signature] of deferred) if (!take(redisKey, signature, true)) onlyInB.push(redisKey);
  return [
    [...unmatched.values()].flatMap((alike) => (typeof alike === 'string' ? alike : [...alike])),
    onlyInB,
  ];
}

/** Each row of B with its old self: the row of the same identity, or else of the same key. Then the rest of A. */
function paired(
  [a, b]: readonly Side[],
  [onlyInA, onlyInB]: readonly string[][],
): [string | undefined, string | undefined][] {
  const byIdentity = groupBy(onlyInA, (redisKey) => a.set.neutral(redisKey));
  const unpaired = new Set(onlyInA);
  const take = (redisKey: string | undefined): string | undefined =>
    redisKey !== undefined && unpaired.delete(redisKey) ? redisKey : undefined;
  const selves = onlyInB.map((redisKey) => take(byIdentity.get(b.set.neutral(redisKey))?.pop()));
  const pairs = onlyInB.map((redisKey, i): [string | undefined, string] => [
    selves[i] ?? take(redisKey),
    redisKey,
  ]);
  return [...pairs, ...Array.from(unpaired, (redisKey): [string, undefined] => [redisKey, undefined])];
}

/** @internal An object that changed has B's key, and A's row as `prev`. */
export async function objectDifferences(
  stores: readonly (readonly [Databases, Store])[],
  census: FieldCensus,
  options: DiffOptions,
): Promise<Difference> {
  const [[, { ref }], [, storeB]] = stores;
  const { tables, match, exclude, signal } = options;
  const selector = new Selector({ tables, match, exclude }, ref.separator);
  if (!selector.coversTable(ASIC_TABLE)) return { changes: [], uncompared: 0, foundAny: false };
  const sides = await Promise.all(stores.map(([databases, store]) => sideOf(databases, store, signal)));
  const [a, b] = sides;
  identify([a.set, b.set]);
  const filter = new FieldFilter(options);
  for (const { held } of options.fields ? sides : [])
    for (const row of held.rows.values()) census.count(unpackRow(row));
  const knowledge = storeB.knowledge(options);
  const changes: Change[] = [];
  let uncompared = 0;
  for (const [keyA, keyB] of paired(sides, withoutEquals(sides, filter))) {
    if (![keyA, keyB].some((redisKey) => redisKey && selector.matches(redisKey))) continue;
    const [prev, row] = [a.held.rowAt(keyA ?? ''), b.held.rowAt(keyB ?? '')];
    const [isPartialA, isPartialB] = [a.held.partial.has(keyA ?? ''), b.held.partial.has(keyB ?? '')];
    const [before, after] = [
      a.set.neutralFields(filter.chosen(prev ?? [])),
      b.set.neutralFields(filter.chosen(row ?? [])),
    ];
    const differing = compareRows(fromMap(before), fromMap(after));
    const fields = differing.filter(
      (field) => !(isPartialA && field.before === undefined) && !(isPartialB && field.after === undefined),
    );
    const isUnknown = row ? prev && fields.length < differing.length : !knowledge.isAbsent(keyA ?? '');
    if (isUnknown) uncompared++;
    const isSame =
      row && prev && fields.length === 0 && a.set.neutral(keyA ?? '') === b.set.neutral(keyB ?? '');
    if (isSame || (!row && isUnknown) || (options.fields && before.size + after.size === 0)) continue;
    const [old, now] = [changeOf(ref, keyA ?? '', undefined, prev), changeOf(ref, keyB ?? '', row)];
    a.set.names.annotate(old);
    b.set.names.annotate(now);
    const renumbered = prev && { fields: fields.map(({ name }) => name), prevNames: old.names };
    const names = old.names && prev ? new Map([...old.names, ...(now.names ?? [])]) : now.names;
    changes.push(row ? { ...now, prev, names, partial: isPartialB || undefined, renumbered } : old);
  }
  const foundAny = sides.some(({ held }) =>
    [...held.rows.keys()].some((redisKey) => selector.matches(redisKey)),
  );
  return { changes, uncompared, foundAny };
}
