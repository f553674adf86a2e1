// What the commands say when a selection finds less than was asked for.
import { parseFieldCondition } from '../model/condition.js';
import { FieldCensus } from '../model/field-census.js';
import { Masker } from '../model/secrets.js';
import { groupBy } from '../support/collections.js';
import { quoted } from '../support/wording.js';
import { explainMiss } from '../swss/advice/hints.js';
import type { Listing } from '../swss/tables/listing.js';
import type { AbsentRow } from '../swss/tables/named-rows.js';
import type { SubscriberStateTable } from '../swss/tables/subscriber-state-table.js';
import type { Table } from '../swss/tables/table.js';
import { Exit } from './exit-status.js';
import type { Invocation } from './invocation.js';

function describeAbsent(rows: readonly AbsentRow[]): string {
  const masker = new Masker({ forPeople: false });
  const groups = groupBy(rows, ({ where, table }) => `${where} ${table === '*' ? '' : table}`.trim());
  return Array.from(
    groups,
    ([where, group]) => `no row ${group.map((row) => quoted(masker.key(row))).join(', ')} in ${where}`,
  ).join('; ');
}

/** `; ` and the likely reason for a miss, if there is one. Rejects if nothing was found because the database is wrong. */
export async function reasonForMiss({ database, selection }: Table, foundNone: boolean): Promise<string> {
  const hint = await explainMiss(database, selection, { doubtsAbsence: foundNone && 'names' });
  return hint ? `; ${hint}` : '';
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

/** Says so if a watch has selected nothing, and there is a likely reason. */
export async function hintIfEmpty({ notices, flags }: Invocation, table: SubscriberStateTable): Promise<void> {
  if (table.feed.rowCount !== 0) return;
  const hint = await table.explainMiss();
  if (hint) notices.note(`nothing matches${flags.from ? '' : ' yet'}: ${hint}`);
  else if (flags.from) notices.aside('no rows');
  await table.databases.rest();
}

/** Counts the fields that the filters of a reader name. */
export function censusOf({
  where = [],
  field = [],
}: {
  where?: readonly string[];
  field?: readonly string[];
}): FieldCensus {
  return new FieldCensus([...where.map((text) => parseFieldCondition(text).name), ...field]);
}
