// sairedis.rec, what orchagent asked of the ASIC: `c|TYPE:id|name=value|...`, and `C|TYPE||id|...||id|...` in bulk.
import { ASIC_TABLE, OBJECT_TYPE_PREFIX } from '../../../model/asic.js';
import type { Request } from './operation.js';

export const SAIREDIS_START = 'a|INIT_VIEW';
export const SAIREDIS_DATABASES = ['ASIC_DB'];

const KINDS = new Map<string, Request['kind']>([
  ['c', 'replace'],
  ['C', 'replace'],
  ['s', 'merge'],
  ['S', 'merge'],
  ['r', 'delete'],
  ['R', 'delete'],
]);
const REQUEST = new RegExp(`^.\\|${OBJECT_TYPE_PREFIX}`);
const STATUS = /^(SAI_STATUS_\w+|-?(0x)?[\da-f]+)$/i;

/** Notifications and comments, which another thread may write between a request and its failure. */
export function isAside(text: string): boolean {
  return /^[n#@]\|/.test(text);
}

/** Reads, queries, flushes, polling and their answers, which change no row. */
export function isQuery(text: string): boolean {
  return /^[aAgGBqQfFp]\|/.test(text);
}

/** Undefined if the text is not an understood create, set or remove. */
export function parseSairedis(text: string): Request[] | undefined {
  const kind = REQUEST.test(text) && KINDS.get(text[0]);
  if (!kind) return undefined;
  const parts = text.split('|');
  const isBulk = text[0] < 'a';
  const requests: Request[] = [];
  let fields: string[] = [];
  const begin = (key: string): void =>
    void requests.push({ db: 'ASIC_DB', redisKey: [ASIC_TABLE, key].join(':'), kind, fields: (fields = []) });
  if (isBulk ? parts[2] !== '' : !parts[1].includes(':')) return undefined;
  if (!isBulk) begin(parts[1]);
  for (let i = 2; i < parts.length; i++) {
    const part = parts[i];
    const equals = part.indexOf('=');
    // Older releases end each object of a bulk with a status.
    if (part === '' || (isBulk && part.startsWith('SAI_STATUS_'))) continue;
    if (isBulk && parts[i - 1] === '') begin(`${parts[1]}:${part}`);
    else if (equals > 0 && /^(SAI_|NULL=NULL$)/.test(part))
      fields.push(part.slice(0, equals), part.slice(equals + 1));
    else if (fields.length > 0) fields[fields.length - 1] += `|${part}`;
    else return undefined;
  }
  return requests.length > 0 ? requests : undefined;
}

/** From `E|status`, or `E|status||s1|s2...` after a bulk: the error of each of `count` requests, if it failed. */
export function parseFailure(text: string, count: number): (string | undefined)[] | undefined {
  if (text[0] !== 'E' || text[1] !== '|') return undefined;
  const [overall = '', ...each] = text.slice(2).split('|').filter(Boolean);
  if (![overall, ...each].every((status) => STATUS.test(status))) return undefined;
  const statuses = each.length === count ? each : Array<string>(count).fill(overall);
  return statuses.map((status) => (status === 'SAI_STATUS_SUCCESS' ? undefined : status));
}

/** The status of an INIT_VIEW or an APPLY_VIEW, if it failed. */
export function parseViewFailure(text: string): string | undefined {
  return text[0] === 'A' ? /^A\|(?!SAI_STATUS_SUCCESS)(SAI_STATUS_\w+)/.exec(text)?.[1] : undefined;
}
