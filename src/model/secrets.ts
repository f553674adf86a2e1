import { obtain } from '../support/collections.js';
import { quoted } from '../support/wording.js';
import type { Change } from './change.js';
import { withoutListMark } from './fields.js';
import { joinKey, type RowName, splitKey } from './key.js';
import { type Row, toMap } from './row.js';

/** The mask of a techsupport bundle too, so one rule refuses both. */
export const MASK = '****';
const MASKED = /^\*{4,}(\d*| \(changed\))$/;

const SECRET_NAME =
  /(^|[_-])(pass(key|word|wd|phrase)|secret|psk|cak|sak|token|(auth(entication)?|md5|encrypt(ion)?|priv(ate)?|shared|api)[_-]?key|SA_ATTR_SALT)$/i;

/** `context` is the table, or any text that may name it, such as a channel or a message. */
function isSecretField(context: string, storedName: string): boolean {
  const name = withoutListMark(storedName);
  if (SECRET_NAME.test(name)) return true;
  if (name === 'value') return context.includes('NTP_KEY');
  if (name === 'salt') return /MACSEC|ASIC_STATE/.test(context);
  return /(^|_)community$/i.test(name) && /snmp/i.test(context + name);
}

const COMMUNITY_TABLE = 'SNMP_COMMUNITY';

/** A producer stages the rows of a table under `_TABLE`. */
export function hasSecretKeys(table: string): boolean {
  return table === COMMUNITY_TABLE || table === `_${COMMUNITY_TABLE}`;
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

/** A quick test that spares most text the slower ones. */
const MAY_HOLD_SECRET = /[=~<>"|:]|SNMP_COMMUNITY/;
const COMMUNITY_KEY = /(?<=SNMP_COMMUNITY[|:]).+/s;
/** A field's name before its value, in an assignment, a condition or a line of swss.rec. */
const FIELD_OPENING = /(?<![\w@-])([\w@-]+) ?(?:[!<>]?=+|[~<>])|\|([\w@-]+):/g;
/** It starts at no escaped quote and has few escapes, which keeps the search linear on any text. */
const JSON_STRING = String.raw`(?<!\\)"[^"\\]*(?:\\.[^"\\]*){0,1000}"`;
/** A string that follows another, which may be its name. */
const JSON_VALUE = new RegExp(String.raw`(?<="([\w@-]{1,99})"\s{0,40}[:,]\s{0,40})${JSON_STRING}`, 'g');
/** A number, or a list without objects, after its name. */
const OTHER_JSON_VALUE = /(?<=["']([\w@-]{1,99})["']\s{0,40}:\s{0,40})(?:-?\d+|\[[^[\]{]*\])/g;
/** As Python prints a dictionary. */
const PYTHON_VALUE = /(?<='([\w@-]{1,99})': ?)(?:'[^']{0,1000}'|"[^"]{0,1000}")/g;
/** A word after `name:` or `name = `, which the rule for assignments does not reach. */
const LOOSE_VALUE = /(?<=([\w@-]{1,99})(?::| = ))[^\s'"[{][^\s'"]*/g;
/** In a config, the communities are the names inside this table. */
const COMMUNITY_OBJECT = /(?<=SNMP_COMMUNITY["']\s{0,40}:\s{0,40}\{)(?:[^{}]+|\{[^{}]*\}?){1,1000}/g;
const WORD = new RegExp(String.raw`'.{0,200}?'(?![^\s,;:.?)])|${JSON_STRING}|[^\s'"]+(?:'s\b)?`, 'gs');

/** Hides secrets for one run. Secret keys are numbered, so that their rows can still be told apart. */
export class Masker {
  readonly #keyMasks = new Map<string, string>();
  readonly #changedMask: string;
  /** The last row's names that were no secret. Rows of a table share names, and the tests are slow. */
  #plain: { table: string; names: string[] } = { table: '', names: [] };

  constructor({ flagChanges }: { flagChanges: boolean }) {
    this.#changedMask = flagChanges ? `${MASK} (changed)` : MASK;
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

  /** One argument or quotation. A secret in it is taken to run to its end. */
  word(text: string, context: string): string {
    for (const { 0: opening, 1: assigned, 2: recorded, index } of text.matchAll(FIELD_OPENING)) {
      const end = index + opening.length;
      if (end < text.length && isSecretField(context, assigned ?? recorded) && !text.startsWith(MASK, end))
        return this.name(text.slice(0, end)) + MASK;
    }
    return this.name(text);
  }

  /** Text of any form, such as an error or a published message. */
  text(text: string, context = ''): string {
    if (!MAY_HOLD_SECRET.test(text)) return text;
    const about = `${context} ${text.slice(0, 1000)}`;
    const maskValue = (value: string, name: string): string =>
      isSecretField(about, name) ? (value[0] === "'" ? `'${MASK}'` : `"${MASK}"`) : value;
    return text
      .replace(COMMUNITY_OBJECT, MASK)
      .replace(OTHER_JSON_VALUE, maskValue)
      .replace(JSON_VALUE, maskValue)
      .replace(PYTHON_VALUE, maskValue)
      .replace(LOOSE_VALUE, (value, name: string) => (isSecretField(about, name) ? MASK : value))
      .replace(WORD, (word) => {
        const quote = /^['"]?/.exec(word)?.[0] ?? '';
        return quote + this.word(word.slice(quote.length, word.length - quote.length), about) + quote;
      });
  }

  /** What a message may repeat of a command line, each with its masked form. */
  typed(args: readonly string[]): [typed: string, masked: string][] {
    const context = args.join(' ').slice(0, 1000);
    return args.flatMap((arg, i): [string, string][] => {
      const word = arg.replace(/^--[\w-]+=/, '');
      const before = args[i - 1] ?? '';
      // `passkey:x` is a mistyped assignment.
      const isMistyped = isSecretField(context, /^([\w@-]+):./s.exec(word)?.[1] ?? '');
      const masked = isMistyped ? word.replace(/:.+/s, `:${MASK}`) : this.word(word, context);
      if (masked !== word) return [[word, masked]];
      // A secret that stands alone may be an everyday word, so only its quotation is masked.
      const standsAlone = hasSecretKeys(before) || isSecretField(context, before.replace(/=$/, ''));
      return standsAlone && !/^[-*]/.test(word) ? [[quoted(word), quoted(MASK)]] : [];
    });
  }

  change(change: Change): Change {
    const table = this.name(change.table);
    const key = this.key(change);
    const row = change.row && this.fields(change.table, change.row, change.prev);
    const prev = change.prev && this.fields(change.table, change.prev);
    if (table === change.table && key === change.key && row === change.row && prev === change.prev)
      return change;
    // A secret that reads as an OID must not come back as the key of its name.
    const shown = change.names && [key, row, prev].join();
    const names = change.names && new Map([...change.names].filter(([oid]) => shown?.includes(oid)));
    return { ...change, table, key, row, prev, names };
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
