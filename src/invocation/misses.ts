// What the commands say when a selection finds less than was asked for.
import { Masker } from '../model/secrets.js';
import type { Selection } from '../model/selector.js';
import { groupBy } from '../support/collections.js';
import { quoted } from '../support/wording.js';
import { refuseWrongDatabase } from '../swss/advice/elsewhere.js';
import { explainMiss, likeliestStore } from '../swss/advice/hints.js';
import type { Databases } from '../swss/databases.js';
import { orNothing } from '../swss/siblings.js';
import type { Listing } from '../swss/tables/listing.js';
import type { AbsentRow } from '../swss/tables/named-rows.js';
import type { SubscriberStateTable } from '../swss/tables/subscriber-state-table.js';
import type { Table } from '../swss/tables/table.js';
import { Exit } from './exit-status.js';
import type { Invocation } from './invocation.js';

function describeAbsent(rows: readonly AbsentRow[]): string {
  const masker = new Masker({ flagChanges: false });
  const groups = groupBy(rows, ({ where, table }) => `${where} ${table}`.trim());
  return Array.from(
    groups,
    ([where, group]) => `no row ${group.map((row) => quoted(masker.key(row))).join(', ')} in ${where}`,
  ).join('; ');
}

/** A likely reason for a miss. Throws if the rows are only in another database, and none was named. */
export async function hintFor(
  databases: Databases,
  selection: Selection,
  { foundNone }: { foundNone: boolean },
): Promise<string | undefined> {
  const stores = (await orNothing(databases.stores())) ?? [];
  if (foundNone) await Promise.all(stores.map((store) => refuseWrongDatabase(databases, store, selection)));
  const store = await likeliestStore(stores, selection);
  return store && explainMiss(databases, store, selection);
}

/** For a listing that has been read to its end. */
export async function hintForListing(table: Table, { rows, absent }: Listing): Promise<string | undefined> {
  if (rows > 0 && absent.length === 0) return undefined;
  return hintFor(table.database, table.selection, { foundNone: rows === 0 });
}

/** Says what a listing missed, and gives its status. */
export function judgeListing(
  { notices }: Invocation,
  { rows, absent }: Listing,
  hint: string | undefined,
): number {
  if (rows > 0 && absent.length === 0) return Exit.done;
  if (absent.length > 0) notices.note(`${describeAbsent(absent)}${hint ? `; ${hint}` : ''}`);
  else if (hint) notices.note(`nothing matches: ${hint}`);
  else notices.aside('no rows');
  return absent.length > 0 ? Exit.no : Exit.done;
}

/** Says so if nothing is selected yet and a near miss exists. Runs beside the feed, which it must not delay. */
export async function hintIfEmpty(
  { notices }: Invocation,
  { databases, selection, feed }: SubscriberStateTable,
): Promise<void> {
  if (feed.rowCount !== 0) return;
  const store = await likeliestStore(feed.stores, selection);
  const hint = store && (await explainMiss(databases, store, selection));
  if (hint) notices.note(`nothing matches${databases.source.isSaved ? '' : ' yet'}: ${hint}`);
  else if (databases.source.isSaved) notices.aside('no rows');
  await databases.source.rest();
}
