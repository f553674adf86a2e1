import type { Selection } from '../../model/selector.js';
import { checkMembers, checkStrings } from '../../support/arguments.js';
import { InputError } from '../../support/errors.js';
import { escapeGlob } from '../../support/glob.js';
import { quoted } from '../../support/wording.js';
import { Database, type Databases } from '../databases.js';

export function checkTableName(name: string, separator: string | undefined): void {
  if (name !== '' && !(separator !== undefined && name.includes(separator))) return;
  throw new InputError(`${quoted(name)} is not a table name: it must not be empty or hold the separator`);
}

/** What is left out selects everything, so a slip must not pass for that: a plan would delete it all. */
export function checkSelection(selection: Selection): Selection {
  checkMembers('a selection', selection, ['tables', 'keys', 'match', 'exclude']);
  for (const [name, value] of Object.entries<unknown>({ ...selection })) {
    if (name === 'tables' && typeof value === 'string') continue;
    checkStrings(name, value);
    if (name !== 'exclude' && Array.isArray(value) && value.length === 0)
      throw new InputError(`${name} is empty; leave it out to select everything`);
  }
  return selection;
}

/** A name, or an array of names, is taken literally. */
export function selectionOf(databases: Databases, tables: string | readonly string[] | Selection): Selection {
  if (typeof tables !== 'string' && !Array.isArray(tables)) return checkSelection(tables as Selection);
  const names: string[] = [tables].flat();
  if (names.length === 0) throw new InputError('name at least one table');
  for (const name of names)
    checkTableName(name, databases instanceof Database ? databases.separator : undefined);
  return { tables: names.map(escapeGlob) };
}
