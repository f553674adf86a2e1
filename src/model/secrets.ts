import { obtain } from '../support/collections.js';
import { Glob } from '../support/glob.js';
import { quoted } from '../support/wording.js';
import type { Change } from './change.js';
import { withoutListMark } from './fields.js';
import { joinKey, type RowName, splitKey } from './key.js';
import { type PackedRow, type Row, storedValue, toMap, unpackRow } from './row.js';

/** The mask of a techsupport bundle too, so one rule refuses both. */
export const MASK = '****';
const OLD_MASK = `${MASK} (old)`;
const MASKED = /^\*{4,}(\d*| \((changed|old)\))$/;

const SECRET_NAME =
  /(^|[_-])(pass(key|word|wd|phrase)|secret|psk|cak|sak|token|(auth(entication)?|md5|encrypt(ion)?|priv(ate)?|shared|api)[_-]?key|SA_ATTR_SALT)$/i;

/** `context` is the table, or a text that may name it, such as a channel. */
function isSecretField(context: string, storedName: string): boolean {
  const name = withoutListMark(storedName);
  if (SECRET_NAME.test(name)) return true;
  if (name === 'value') return context.includes('NTP_KEY');
  if (name === 'salt') return /MACSEC|ASIC_STATE/.test(context);
  return /(^|_)community$/i.test(name) && /snmp/i.test(context + name);
}

/** Usual names, for a glob of fields to be tried on. */
const SECRET_FIELDS = [
  'passkey',
  'password',
  'auth_password',
  'auth_key',
  'primary_cak',
  'fallback_cak',
  'sak',
  'secret',
];

function mayMeanSecret(context: string, field: string): boolean {
  return isSecretField(context, field) || SECRET_FIELDS.some((name) => new Glob(field).matches(name));
}

const COMMUNITY_TABLE = 'SNMP_COMMUNITY';

/** A producer stages the rows of a table under `_TABLE`. */
export function hasSecretKeys(table: string): boolean {
  return table === COMMUNITY_TABLE || table === `_${COMMUNITY_TABLE}`;
}

function isMaskedKey({ table, key }: RowName): boolean {
  return hasSecretKeys(table) && MASKED.test(key);
}

/** The names of the fields whose values are masks, and not real secrets. */
export function maskedFields(table: string, row: Row): string[] {
  return row.filter(
    (name, i) =>
      i % 2 === 0 && row[i + 1].startsWith(MASK) && MASKED.test(row[i + 1]) && isSecretField(table, name),
  );
}

/** The row before two changes in a log. Only the row before the second can tell that it changed a masked secret. */
export function withOldMasks(first: Row, second: Row): Row {
  if (!second.includes(OLD_MASK)) return first;
  return first.map((text, i) =>
    i % 2 === 1 && storedValue(second, first[i - 1]) === OLD_MASK ? OLD_MASK : text,
  );
}

/** What in this row is a mask: `the key`, a field's name, or nothing. */
export function findMask(redisKey: string, separator: string, row: PackedRow): string | undefined {
  const mayHoldMask = typeof row === 'string' ? row.includes(MASK) : row.some((text) => text.startsWith(MASK));
  if (!mayHoldMask && !redisKey.includes(MASK)) return undefined;
  const name = splitKey(redisKey, separator);
  return isMaskedKey(name) ? 'the key' : maskedFields(name.table, unpackRow(row))[0];
}

/** A Redis key as a message may show it. */
export function mention(redisKey: string, separator: string): string {
  const { table, key } = splitKey(redisKey, separator);
  return hasSecretKeys(table) && key !== '' ? joinKey(table, MASK, separator) : redisKey;
}

const COMMUNITY_KEY = /(?<=SNMP_COMMUNITY[|:]).+/s;

/** Hides secrets for one run. Secret keys are numbered, so that their rows can still be told apart. */
export class Masker {
  readonly #keyMasks = new Map<string, string>();
  readonly #isForPeople: boolean;
  /** The last row's names that were no secret. Rows of a table share names, and the tests are slow. */
  #plain: { table: string; names: string[] } = { table: '', names: [] };

  /** A secret that changes is marked: for people in its new value, and for programs, which may copy that, in its old one. */
  constructor({ forPeople }: { forPeople: boolean }) {
    this.#isForPeople = forPeople;
  }

  #community(name: string): string {
    if (name === '' || name === '*' || MASKED.test(name)) return name;
    const count = this.#keyMasks.size;
    return obtain(this.#keyMasks, name, () => (count === 0 ? MASK : MASK + (count + 1)));
  }

  key({ table, key }: RowName): string {
    return hasSecretKeys(table) ? this.#community(key) : this.name(key);
  }

  /** A name that may end in a whole Redis key: a channel, a string's key, or a key that was split elsewhere. */
  name(text: string): string {
    return text.includes(COMMUNITY_TABLE) ? text.replace(COMMUNITY_KEY, (key) => this.#community(key)) : text;
  }

  /** A parsed JSON value. An array of strings may be names and values in turn, as SONiC sends them. */
  json(value: unknown, context: string): unknown {
    if (typeof value === 'string') return this.name(value);
    if (typeof value !== 'object' || value === null) return value;
    const isSecret = (name: unknown): boolean => typeof name === 'string' && isSecretField(context, name);
    if (Array.isArray(value))
      return value.map((item, i) => (isSecret(value[i - 1]) ? MASK : this.json(item, context)));
    const members = Object.entries(value).map(([name, member]) => [
      this.name(name),
      isSecret(name) ? MASK : this.json(member, `${context}\n${name}`),
    ]);
    return Object.fromEntries(members);
  }

  /** The arguments of a command line that hold secrets, each with its masked form. */
  typed(args: readonly string[]): [typed: string, masked: string][] {
    const context = args.join(' ').slice(0, 1000);
    // Only `set` takes fields that a `:` may have been typed for.
    const opening = args.includes('set')
      ? /^([\w@-]+) ?[!<>+]?[=~<>:]+(?=.)/s
      : /^([\w@*-]+) ?[!<>]?[=~<>]+(?=.)/s;
    return args.flatMap((arg, i): [string, string][] => {
      const isOwnValue = isSecretField(context, /^--([\w-]+)=/.exec(arg)?.[1] ?? '');
      const word = isOwnValue ? arg : arg.replace(/^--[\w-]+=/, '');
      const [start, field] = opening.exec(word) ?? [];
      const masked = start && mayMeanSecret(context, field) ? start + MASK : this.name(word);
      if (masked !== word) return [[word, masked]];
      // A secret that stands alone may be an everyday word, so only its quotation is masked.
      const before = args[i - 1] ?? '';
      const standsAlone = hasSecretKeys(before) || isSecretField(context, before.replace(/=$/, ''));
      return standsAlone && !/^[-*]/.test(word) ? [[quoted(word), quoted(MASK)]] : [];
    });
  }

  change(change: Change): Change {
    const table = this.name(change.table);
    const key = this.key(change);
    const [earlier, later] = this.#isForPeople ? [change.prev] : [undefined, change.row];
    const row = change.row && this.fields(change.table, change.row, earlier);
    const prev = change.prev && this.fields(change.table, change.prev, later);
    if (table === change.table && key === change.key && row === change.row && prev === change.prev)
      return change;
    // A secret that reads as an OID must not come back as the key of its name.
    const shown = change.names && [key, row, prev].join();
    const names = change.names && new Map([...change.names].filter(([oid]) => shown?.includes(oid)));
    return { ...change, table, key, row, prev, names };
  }

  /** A secret that differs from its value in `other` is marked. */
  fields(table: string, row: Row, other?: Row): Row {
    if (this.#plain.table !== table) this.#plain = { table, names: [] };
    const plain = this.#plain.names;
    let masked: string[] | undefined;
    let old: Map<string, string> | undefined;
    for (let i = 0; i < row.length; i += 2) {
      if (plain[i / 2] === row[i]) continue;
      if (isSecretField(table, row[i])) {
        const before = (old ??= toMap(other ?? [])).get(row[i]);
        (masked ??= [...row])[i + 1] =
          before === undefined || before === row[i + 1]
            ? MASK
            : this.#isForPeople
              ? `${MASK} (changed)`
              : OLD_MASK;
      } else plain[i / 2] = row[i];
    }
    return masked ?? row;
  }
}
