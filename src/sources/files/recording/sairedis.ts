// sairedis.rec, what orchagent asked of the ASIC: `c|TYPE:id|name=value|...`, and `C|TYPE||id|...||id|...` in bulk.
import { ASIC_TABLE, OBJECT_TYPE_PREFIX } from '../../../model/asic.js';
import { ROLES } from '../../../model/names/rules.js';
import { asicDatabaseOf, OID_START } from '../../../model/oid.js';
import { type Row, withoutRepeats } from '../../../model/row.js';
import type { RowRequest } from './operation.js';

export const SAIREDIS_START = 'a|INIT_VIEW';
export const SAIREDIS_DATABASES = ['ASIC_DB', 'GB_ASIC_DB'];

const KINDS = new Map<string, RowRequest['kind']>([
  ['c', 'replace'],
  ['C', 'replace'],
  ['s', 'merge'],
  ['S', 'merge'],
  ['r', 'delete'],
  ['R', 'delete'],
]);
const REQUEST = new RegExp(`^.\\|${OBJECT_TYPE_PREFIX}`);
const STATUS = /^(SAI_STATUS_\w+|-?(0x)?[\da-f]+)$/i;

/** None of these begins another, so a line that ends in one is not cut. */
const KNOWN_STATUS =
  /^SAI_STATUS_(SUCCESS|FAILURE|NOT_(SUPPORTED|IMPLEMENTED|EXECUTED)|NO_MEMORY|INSUFFICIENT_RESOURCES|INVALID_(PARAMETER|PORT_(NUMBER|MEMBER)|VLAN_ID|OBJECT_(TYPE|ID)|NV_STORAGE)|ITEM_(ALREADY_EXISTS|NOT_FOUND)|BUFFER_OVERFLOW|UNINITIALIZED|TABLE_FULL|MANDATORY_ATTRIBUTE_MISSING|ADDR_NOT_FOUND|OBJECT_IN_USE|NV_STORAGE_FULL|SW_UPGRADE_VERSION_MISMATCH|STAGE_MISMATCH)$/;
/** A longer bulk is parsed piece by piece, or its objects would fill the memory. */
const PIECE_LENGTH = 64 * 1024;

/** The letters of notifications and comments, which another thread may write between a request and its answer. */
export const ASIDES = 'n#@';
/** The letters of the lines that answer the request before them. */
export const ANSWERS = 'EGAFQ';
/** The letters of reads, queries, flushes, polling and changes of view, which write no row. */
export const QUERIES = 'agBqfp';

/** The requests of one line. */
export interface Requests extends Iterable<RowRequest> {
  readonly length: number;
}

/** Undefined if the text is not an understood create, set or remove. */
export function parseSairedis(text: string): Requests | undefined {
  const opening = text.length > PIECE_LENGTH && text[0] < 'a' && text.slice(0, text.indexOf('||') + 1);
  if (!opening) return parseRequests(text);
  function* pieces(): Generator<RowRequest[] | undefined> {
    for (let start = text.indexOf('||'), end; start >= 0; start = end) {
      end = text.indexOf('||', start + PIECE_LENGTH);
      if (end >= 0 && !/[^|]/.test(text.slice(end))) end = -1;
      yield parseRequests(opening + text.slice(start + 1, end < 0 ? undefined : end));
    }
  }
  let length = 0;
  for (const piece of pieces()) length += piece?.length ?? NaN;
  if (Number.isNaN(length)) return undefined;
  return {
    length,
    *[Symbol.iterator]() {
      for (const piece of pieces()) yield* piece ?? [];
    },
  };
}

function parseRequests(text: string): RowRequest[] | undefined {
  const kind = REQUEST.test(text) && KINDS.get(text[0]);
  if (!kind) return undefined;
  const parts = text.split('|');
  const isBulk = text[0] < 'a';
  const requests: RowRequest[] = [];
  let fields: string[] = [];
  const begin = (key: string): void =>
    void requests.push({
      db: asicDatabaseOf(key),
      redisKey: [ASIC_TABLE, key].join(':'),
      kind,
      fields: (fields = []),
    });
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
  if (requests.length === 0) return undefined;
  return requests.map((request) => {
    const distinct = withoutRepeats(request.fields);
    return distinct === request.fields ? request : { ...request, fields: distinct };
  });
}

/** From `E|status`, or `E|status||s1|s2...` after a bulk: the error of each of `count` requests, if it failed. */
export function parseFailure(text: string, count: number): (string | undefined)[] | undefined {
  if (text[0] !== 'E' || text[1] !== '|') return undefined;
  const [overall = '', ...each] = text.slice(2).split('|').filter(Boolean);
  if (![overall, ...each].every((status) => STATUS.test(status))) return undefined;
  const statuses = each.length === count ? each : Array<string>(count).fill(overall);
  return statuses.map((status) => (status === 'SAI_STATUS_SUCCESS' ? undefined : status));
}

/** Whether a last line that lacks its line break must be whole even so. `count` requests wait for an answer. */
export function isWholeSairedis(text: string, count: number): boolean {
  const statuses = text.slice(2).split('|').filter(Boolean);
  if (ANSWERS.includes(text[0]) && text[0] !== 'G')
    return (
      statuses.length === (count > 1 ? count + 1 : statuses.length || 1) &&
      statuses.every((status) => KNOWN_STATUS.test(status))
    );
  return text === SAIREDIS_START || /^r\|[^|]*\}$|^n\|.*[\]}]\|?$/.test(text);
}

/** A read or a change of view, as the request that `watch` shows if it fails. */
export function parseAsked(text: string): RowRequest | undefined {
  const [letter, subject, ...rest] = text.split('|');
  const isView = letter === 'a' && subject.endsWith('_VIEW');
  if (!isView && letter !== 'g' && letter !== 'B') return undefined;
  const key = letter === 'B' ? `${subject}:${rest[1]}` : subject;
  // The values in a read are only room for the answer.
  const names = new Set(
    rest.filter((part) => /^SAI_\w+=/.test(part)).map((part) => part.slice(0, part.indexOf('='))),
  );
  const fields = [...names].flatMap((name) => [name, '']);
  return {
    db: asicDatabaseOf(key),
    redisKey: `${ASIC_TABLE}:${key}`,
    kind: 'merge',
    fields,
    asked: isView ? 'view' : 'read',
  };
}

/** The status in an answer, unless all went well. A read that only asks for a size always overflows. */
export function failureIn(answer: string): string | undefined {
  return /^[EGAF]\|(?!SAI_STATUS_(?:SUCCESS|BUFFER_OVERFLOW)\b)(SAI_STATUS_\w+)/.exec(answer)?.[1];
}

/** The switch's own objects, if it was asked and has given any. */
export function rolesIn(query: string, answer: string): Row | undefined {
  if (!query.startsWith(`g|${OBJECT_TYPE_PREFIX}SWITCH:${OID_START}`)) return undefined;
  const found = answer.startsWith('G|SAI_STATUS_SUCCESS|')
    ? answer.split('|').map((part) => part.split('='))
    : [];
  const facts = found.filter(([name, oid]) => ROLES.has(name) && oid).flat();
  return facts.length > 0 ? facts : undefined;
}
