import type { Change } from './change.js';
import { obtain } from '../support/collections.js';
import { withoutListMark } from './fields.js';
import { joinKey, type RowName, splitKey } from './key.js';
import { type Row, toMap } from './row.js';

/** The mask of a techsupport bundle too, so one rule refuses both. */
export const MASK = '****';
const MASKED = /^\*{4,}(\d*| \(changed\))$/;

const SECRET_NAME =
  /(^|[_-])(pass(key|word|wd|phrase)|secret|psk|cak|sak|token|(auth|priv|private|shared|api)_?key)$/i;

function isSecretField(table: string, storedName: string): boolean {
  const name = withoutListMark(storedName);
  if (SECRET_NAME.test(name)) return true;
  if (table === 'NTP_KEY') return name === 'value';
  if (table === 'SNMP_COMMUNITY' || table === 'SNMP_TRAP_CONFIG') return name.toLowerCase() === 'community';
  return /^(salt|SAI_MACSEC_SA_ATTR_SALT)$/.test(name) && /MACSEC|ASIC_STATE/.test(table);
}

export function hasSecretKeys(table: string): boolean {
  return table === 'SNMP_COMMUNITY';
}

/** What in this row is a mask and not a real secret: `the key`, a field's name, or nothing. */
export function findMask(redisKey: string, separator: string, row: Row): string | undefined {
  if (!redisKey.includes(MASK) && !row.some((text) => text.startsWith(MASK))) return undefined;
  const { table, key } = splitKey(redisKey, separator);
  if (hasSecretKeys(table) && MASKED.test(key)) return 'the key';
  for (let i = 0; i < row.length; i += 2) {
    if (MASKED.test(row[i + 1]) && isSecretField(table, row[i])) return row[i];
  }
  return undefined;
}

/** A Redis key as a message may show it. */
export function mention(redisKey: string, separator: string): string {
  const { table, key } = splitKey(redisKey, separator);
  return hasSecretKeys(table) && key !== '' ? joinKey(table, MASK, separator) : redisKey;
}

/** Hides secrets for one run. Secret keys are numbered, so that their rows can still be told apart. */
export class Masker {
  readonly #keyMasks = new Map<string, string>();
  readonly #changedMask: string;
  /** The last row's names that were no secret. Rows of a table share names, and the tests are slow. */
  #plain: { table: string; names: string[] } = { table: '', names: [] };

  constructor({ flagChanges }: { flagChanges: boolean }) {
    this.#changedMask = flagChanges ? `${MASK} (changed)` : MASK;
  }

  key({ table, key }: RowName): string {
    if (!hasSecretKeys(table) || key === '') return key;
    const count = this.#keyMasks.size;
    return obtain(this.#keyMasks, key, () => (count === 0 ? MASK : MASK + (count + 1)));
  }

  change(change: Change): Change {
    const key = this.key(change);
    const row = change.row && this.fields(change.table, change.row, change.prev);
    const prev = change.prev && this.fields(change.table, change.prev);
    return key === change.key && row === change.row && prev === change.prev
      ? change
      : { ...change, key, row, prev };
  }

  fields(table: string, row: Row, prev?: Row): Row {
    if (this.#plain.table !== table) this.#plain = { table, names: [] };
    const plain = this.#plain.names;
    let masked: string[] | undefined;
    let old: Map<string, string> | undefined;
    for (let i = 0; i < row.length; i += 2) {
      if (plain[i / 2] === row[i]) continue;
      if (isSecretField(table, row[i])) {
        const before = (old ??= toMap(prev ?? [])).get(row[i]);
        (masked ??= [...row])[i + 1] = before === undefined || before === row[i + 1] ? MASK : this.#changedMask;
      } else plain[i / 2] = row[i];
    }
    return masked ?? row;
  }
}
