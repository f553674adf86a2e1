// What the whole lines of a recording say. A request of sairedis.rec is held until the next line, which may be its failure.
import { InputError } from '../../../support/errors.js';
import type { Notice } from '../../../swss/source.js';
import { parseNotification } from './notifications.js';
import type { Operation, RecordedEntry, RowRequest } from './operation.js';
import {
  ANSWERS,
  ASIDES,
  failureIn,
  parseAsked,
  parseFailure,
  parseSairedis,
  QUERIES,
  type Requests,
  rolesIn,
  SAIREDIS_DATABASES,
  SAIREDIS_START,
} from './sairedis.js';
import { lookalikeOf, parseSwss, SWSS_DATABASES, SWSS_START } from './swss.js';
import { FDB_TABLE, WarmStart } from './warm-start.js';

export interface ExchangeOptions {
  readonly notice: Notice;
  /** Also hand out the reads and changes of view that failed. */
  readonly failures?: boolean;
}

/** What every entry of one line shares. */
export type LineContext = Omit<Operation, 'request' | 'error' | 'mayFail' | 'before'>;

function operationOf(
  request: RowRequest,
  { namespace, time, recordedTime, predates }: LineContext,
  error?: string,
): Operation {
  return { request, namespace, time, recordedTime, predates, error };
}

function* operationsOf(
  requests: Requests,
  context: LineContext,
  errors?: readonly (string | undefined)[],
): Generator<Operation> {
  let i = 0;
  for (const request of requests) yield operationOf(request, context, errors?.[i++]);
}

const BATCH_ENTRIES = 2000;

export class Exchanges {
  file = '';
  /** Whether any line has asked something of a row. */
  hasRequests = false;
  readonly #options: ExchangeOptions;
  /** A bulk stays unopened until it is handed out. */
  #ready: (RecordedEntry | Generator<Operation>)[] = [];
  /** The latest write, and the notifications that have come since. Once it is `released`, a failure comes late. */
  #write: { requests: Requests; context: LineContext; released?: Operation[] } | undefined;
  #after: RecordedEntry[] = [];
  #query: { text: string; context: LineContext } | undefined;
  readonly #noted = new Set<string>();
  readonly #warmStart = new WarmStart();

  constructor(options: ExchangeOptions) {
    this.#options = options;
  }

  /** How many requests the next line could declare failed. */
  get awaiting(): number {
    return this.#write?.requests.length ?? 0;
  }

  get isHolding(): boolean {
    return !!this.#write && !this.#write.released;
  }

  *take(): Generator<RecordedEntry[]> {
    const batch: RecordedEntry[] = [];
    for (const item of this.#ready.splice(0)) {
      if (!('next' in item)) batch.push(item);
      else for (const operation of item) if (batch.push(operation) >= BATCH_ENTRIES) yield batch.splice(0);
    }
    if (batch.length > 0) yield batch;
  }

  /** Hands out the held write, although its failure may still come. */
  release(): void {
    const write = this.#write;
    if (!write || write.released) return;
    write.released = Array.from(operationsOf(write.requests, write.context), (operation) => ({
      ...operation,
      mayFail: true,
    }));
    this.#ready = [...this.#ready, ...write.released, ...this.#after.splice(0)];
  }

  /** Ends the exchange: no later line answers its request. */
  settle(errors?: readonly (string | undefined)[]): void {
    const write = this.#write;
    this.#write = this.#query = undefined;
    if (!write) return;
    const { requests, context, released } = write;
    if (!released && !errors && Array.isArray(requests)) {
      for (const request of requests as RowRequest[]) this.#ready.push(operationOf(request, context));
    } else if (!released) this.#ready.push(operationsOf(requests, context, errors));
    else if (errors) this.#ready.push({ ...context, operations: released, errors });
    if (this.#after.length > 0) for (const entry of this.#after.splice(0)) this.#ready.push(entry);
  }

  /** Says whether the text after a line's stamp was understood. */
  read(text: string, context: LineContext): boolean {
    const letter = text[1] === '|' ? text[0] : '\n';
    if (ASIDES.includes(letter)) return letter !== 'n' || this.#readNotification(text, context);
    if (ANSWERS.includes(letter)) return this.#readAnswer(text, context);
    this.settle();
    if (text === SWSS_START || text === SAIREDIS_START)
      this.#ready.push({
        ...context,
        restarted: text === SWSS_START ? SWSS_DATABASES : SAIREDIS_DATABASES,
        file: this.file,
      });
    if (text === SWSS_START) this.#warmStart.begin(context.time);
    if (QUERIES.includes(letter)) this.#query = { text, context };
    if (this.#query || text === SWSS_START) return true;
    const requests = parseSairedis(text);
    if (requests) this.#write = { requests, context };
    else if (!this.#readSwss(text, context)) return false;
    return (this.hasRequests = true);
  }

  #readSwss(text: string, context: LineContext): boolean {
    const lookalike = lookalikeOf(text);
    if (lookalike) throw notSwssRec(this.file, lookalike);
    const request = parseSwss(text);
    if (!request) return false;
    if (!this.#warmStart.doubts(request, context.time)) this.#ready.push(operationOf(request, context));
    else
      this.#noteOnce(
        `left out the learnt addresses in ${FDB_TABLE} at a warm start, since they may be STATE_DB's`,
      );
    return true;
  }

  #readNotification(text: string, context: LineContext): boolean {
    const effects = parseNotification(text);
    for (const effect of effects ?? [])
      (this.isHolding ? this.#after : this.#ready).push(
        'flushes' in effect ? { ...context, ...effect } : { ...context, request: effect },
      );
    return effects !== undefined;
  }

  #readAnswer(text: string, context: LineContext): boolean {
    const query = this.#query;
    const errors = this.#write && parseFailure(text, this.awaiting);
    this.settle(errors);
    const [error, facts] = [failureIn(text), query && rolesIn(query.text, text)];
    if (facts) this.#ready.push({ ...context, facts });
    const request = query && error && parseAsked(query.text);
    if (request && this.#options.failures) this.#ready.push({ ...query.context, request, error });
    else if (query && error && !(request && request.asked === 'read'))
      this.#noteFailure(query.text, error, context);
    return text[0] !== 'E' || !!errors || !!query;
  }

  /** Each kind is told once, except a change of view: a busy recording repeats the others without end. */
  #noteFailure(query: string, error: string, { recordedTime }: LineContext): void {
    const [letter, subject] = query.split('|');
    const isView = subject.endsWith('_VIEW');
    const what = isView
      ? 'a change of view'
      : letter === 'a'
        ? `the request ${subject}`
        : letter === 'f'
          ? 'an FDB flush'
          : 'a request for counters';
    const text = `${what} failed at ${recordedTime}: ${error}`;
    this.#noteOnce(text, isView ? text : what);
  }

  #noteOnce(text: string, kind = text): void {
    if (!this.#noted.has(kind)) this.#options.notice(`${this.file}: ${text}`);
    this.#noted.add(kind);
  }
}

export function notSwssRec(file: string, kind: string): InputError {
  return new InputError(
    `${file} is a ${kind}, which looks like swss.rec but means something else, and cannot be read`,
  );
}
