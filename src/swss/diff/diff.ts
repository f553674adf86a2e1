import { ASIC_TABLE, NOTIFICATIONS_TABLE, OID_MAPS } from '../../model/asic.js';
import type { Change } from '../../model/change.js';
import { type DatabaseRef, refLabel } from '../../model/database-ref.js';
import { FieldCensus } from '../../model/field-census.js';
import { joinKey } from '../../model/key.js';
import { hasOidKeys, isAsicDatabase } from '../../model/oid.js';
import type { PatchOperation } from '../../model/patch.js';
import { type PackedRow, packsInto, unpackRow } from '../../model/row.js';
import { Selector, type TableChoice } from '../../model/selector.js';
import { sortIntoTables } from '../../model/table-order.js';
import { toTuple, type Tuple } from '../../model/tuple/tuple.js';
import { InputError } from '../../support/errors.js';
import { escapeGlob } from '../../support/glob.js';
import { counted } from '../../support/wording.js';
import { hasRows, refuseOtherSeparator } from '../advice/elsewhere.js';
import type { Databases } from '../databases.js';
import { heldRows, HeldStore } from '../held-store.js';
import type { Store } from '../source.js';
import { checkSelection } from '../tables/table-name.js';
import { pairUp } from './pairs.js';
import { patchFor, type PatchOptions, type PatchTarget } from './patch.js';
import { RowDifferences, type RowOptions, type SideRow } from './row-differences.js';

export interface DiffOptions extends RowOptions, TableChoice {
  /** Compare ASIC objects by what they are, and not by their OIDs. */
  readonly names?: boolean;
  readonly signal?: AbortSignal;
  /** A is not read again, so the rows that it holds in memory may be used up. */
  readonly usesUpA?: boolean;
}

/** How two sides differ. */
export interface Comparison {
  /** In no order. */
  readonly changes: readonly Change[];
  /** How many databases were compared. */
  readonly databases: number;
  /** Whether either side has a selected row. */
  readonly foundAny: boolean;
  /** Why a database is missing from the changes, if one is. */
  readonly missed: Error | undefined;
  /** The changes as an RFC 6902 patch of config_db.json, for `config apply-patch`. */
  patch(options?: PatchOptions): Promise<PatchOperation[]>;
}

/** @internal What one database's comparison found. */
export interface Difference {
  readonly changes: readonly Change[];
  readonly uncompared: number;
  readonly foundAny: boolean;
}

/** Only A is held in memory. The changes carry its `ref`, since that is where they apply. */
async function differences(
  { store: a, knowledge }: PatchTarget,
  b: Store,
  census: FieldCensus,
  options: DiffOptions,
): Promise<Difference> {
  const { ref } = a;
  const { tables, match, exclude, signal } = options;
  const selector = new Selector({ tables, match, exclude }, ref.separator);
  const found = new RowDifferences(ref, knowledge, b.knowledge(options), options);
  const left = await heldRows(a, selector, signal);
  const unmatched = options.usesUpA || left !== a ? left.rows : new Map(left.rows);
  let foundAny = false;
  const compare = (redisKey: string, packed: PackedRow | undefined, inB: SideRow): void => {
    const row = packed === undefined ? packed : unpackRow(packed);
    foundAny = true;
    census.count(row);
    census.count(inB.row);
    found.compare(
      redisKey,
      { row, partial: left.partial.has(redisKey), type: left.strings.has(redisKey) ? 'string' : undefined },
      inB,
    );
  };
  const passesOver = (redisKey: string, row: PackedRow): boolean => {
    const inA = options.fields ? undefined : unmatched.get(redisKey);
    return (
      (typeof row === 'string' ? row === inA : packsInto(row, inA)) && (foundAny = unmatched.delete(redisKey))
    );
  };
  const compareListed = async (listed: Selector): Promise<void> => {
    for await (const batch of b instanceof HeldStore ? b.list(listed, { passesOver }) : b.list(listed)) {
      signal?.throwIfAborted();
      for (const change of batch) {
        const redisKey = joinKey(change.table, change.key, ref.separator);
        if (change.row && passesOver(redisKey, change.row)) continue;
        compare(redisKey, unmatched.get(redisKey), change);
        unmatched.delete(redisKey);
      }
    }
  };
  await compareListed(new Selector({ tables, match, exclude }, b.ref.separator));
  // A listing has only the strings that are named.
  const strings = [...left.strings].filter((redisKey) => unmatched.has(redisKey) && selector.matches(redisKey));
  if (strings.length > 0)
    await compareListed(new Selector({ match: strings.map(escapeGlob) }, b.ref.separator));
  for (const [redisKey, row] of unmatched)
    if (selector.matches(redisKey)) compare(redisKey, row, { row: undefined });
  if (!foundAny && tables) await Promise.all([a, b].map((store) => refuseOtherSeparator(store, tables)));
  return { changes: found.changes, uncompared: found.uncompared, foundAny };
}

/** The tables that say nothing about the state of a switch. */
function passedOver(ref: DatabaseRef, { names }: DiffOptions): string[] {
  if (isAsicDatabase(ref)) return [NOTIFICATIONS_TABLE, ...(names ? [...OID_MAPS, ASIC_TABLE] : [])];
  return names && hasOidKeys(ref) ? ['*_MAP'] : [];
}

async function compareNow(sides: readonly [Databases, Databases], options: DiffOptions): Promise<Comparison> {
  const { tables, match, exclude = [], names } = options;
  checkSelection({ tables, match, exclude });
  const [viewA, viewB] = sides.map((side) => (names || !tables ? side : side.about({ selection: { tables } })));
  const { pairs, missed } = await pairUp(viewA, viewB, options);
  const { notice } = sides[0];
  const census = new FieldCensus(options.fields ?? []);
  const found: Difference[] = [];
  const targets: PatchTarget[] = [];
  for (const { a, b } of pairs) {
    if (!a || !b) {
      const only = a ?? (b as Store);
      if (missed.length === 0 && (await hasRows(only, { tables, match, exclude })))
        notice(`${refLabel(only.ref)} was not compared, because one side says nothing about it`);
      continue;
    }
    const target = { store: a, knowledge: a.knowledge(options) };
    targets.push(target);
    if (names && isAsicDatabase(a.ref)) {
      const { objectDifferences } = await import('./objects.js');
      found.push(
        await objectDifferences(
          [
            [viewA, a],
            [viewB, b],
          ],
          census,
          options,
        ),
      );
    }
    found.push(
      await differences(target, b, census, {
        ...options,
        exclude: [...exclude, ...passedOver(a.ref, options)],
      }),
    );
  }
  if (targets.length === 0 && pairs.length > 0 && missed.length === 0)
    throw new InputError('the two sides have no database in common');
  const uncompared = found.reduce((sum, difference) => sum + difference.uncompared, 0);
  if (uncompared > 0)
    notice(
      `${counted(uncompared, 'row')} could not be compared in full: one side has a mask there, or does not know the row or some of its fields`,
    );
  const complaint = census.complaint();
  if (complaint) notice(complaint);
  const changes = found.flatMap((difference) => difference.changes);
  return {
    changes,
    databases: targets.length,
    foundAny: found.some(({ foundAny }) => foundAny),
    missed: missed[0],
    patch: (patchOptions = {}) => patchFor([viewA, viewB], targets, changes, patchOptions),
  };
}

/** Compares two sides, each of which may be switches or files. Later writes to either wait for it. */
export async function compare(a: Databases, b: Databases, options: DiffOptions = {}): Promise<Comparison> {
  for (const side of [a, b]) side.checkOpen();
  const compared = Promise.all([a.order.turn(), b.order.turn()]).then(() => compareNow([a, b], options));
  const [comparison] = await Promise.all([a, b].map(({ order }) => order.read(() => compared)));
  return comparison;
}

/** The tuples that turn the rows of `a` into those of `b`, in natural order. */
export async function diff(a: Databases, b: Databases, options: DiffOptions = {}): Promise<Tuple[]> {
  const { changes, missed } = await compare(a, b, options);
  if (missed) throw missed;
  return sortIntoTables(changes)
    .flat()
    .map((change) => toTuple(change, options.raw));
}
