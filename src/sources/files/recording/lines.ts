// The lines of a recording, which may be damaged anywhere.
import { inBackground, within } from '../../../support/async.js';
import { fromBytes } from '../../../support/bytes.js';
import { InputError } from '../../../support/errors.js';
import { counted } from '../../../support/wording.js';
import type { Notice } from '../../../swss/source.js';
import { lineRuns, type Opened } from '../bytes/file.js';
import { recordingNamed } from '../bytes/file-names.js';
import type { Operation, Request, Restart } from './operation.js';
import {
  isAside,
  isQuery,
  parseFailure,
  parseSairedis,
  parseViewFailure,
  SAIREDIS_DATABASES,
  SAIREDIS_START,
} from './sairedis.js';
import { findStamp, STAMP_LENGTH, stampReader } from './stamp.js';
import { parseSwss, SWSS_DATABASES, SWSS_START } from './swss.js';

/** How long a request from a pipe waits for the line that would say that it failed. */
const FAILURE_WAIT_MS = 100;

/** Reads one recording, through all of its rotations. */
export class RecordingReader {
  readonly #notice: Notice;
  readonly #readStamp = stampReader();

  #ready: (Operation | Restart)[] = [];
  /** The operations of the latest SAI request, which the next line may declare failed. */
  #latest: Operation[] = [];
  #isHeld = false;
  #file = { name: '', namespace: undefined as string | undefined, line: 0, damaged: 0, firstDamaged: 0 };

  constructor(notice: Notice) {
    this.#notice = notice;
  }

  async *read(opened: Opened): AsyncGenerator<(Operation | Restart)[]> {
    const { name, path, isPipe } = opened.file;
    const namespace = recordingNamed(path)?.namespace ?? /\.(asic\d+)\.rec\b/.exec(path)?.[1];
    const file = (this.#file = { name, namespace, line: 0, damaged: 0, firstDamaged: 0 });
    const runs = lineRuns(opened);
    try {
      for (;;) {
        const pending = inBackground(runs.next());
        if (isPipe && this.#isHeld && !(await within(FAILURE_WAIT_MS, pending))) yield this.release();
        const next = await pending;
        if (next.done) break;
        this.#readRun(fromBytes(next.value));
        yield this.#ready.splice(0);
      }
    } finally {
      void runs.return(undefined).catch(() => {});
      if (file.damaged > 0)
        this.#notice(
          `${name}: skipped ${counted(file.damaged, 'line')} that ${file.damaged === 1 ? 'was' : 'were'} cut or not understood, the first at line ${file.firstDamaged}`,
        );
    }
    if (file.line > 1 && file.damaged === file.line)
      throw new InputError(`${name} is neither a swss.rec nor a sairedis.rec: no line was understood`);
  }

  /** Hands out the request that was held back for its failure. */
  release(): (Operation | Restart)[] {
    for (const operation of this.#latest) operation.mayFail = true;
    this.#settle();
    return this.#ready.splice(0);
  }

  #settle(): void {
    if (this.#isHeld) for (const operation of this.#latest) this.#ready.push(operation);
    this.#isHeld = false;
  }

  #readRun(text: string): void {
    if (this.#file.line === 0 && /^[^\n\r]*\r\d{4}-/.test(text))
      throw new InputError(`${this.#file.name}: its lines end in CR alone; convert them to LF`);
    const hasNul = text.includes('\0');
    let stamp = findStamp(text, 0);
    for (let start = 0, end = 0; start < text.length; start = end + 1) {
      this.#file.line++;
      end = text.indexOf('\n', start);

      if (end < 0) return this.#readUnfinished(text.slice(start));
      // After a crash, the next line follows a cut one directly, or after a run of NULs.
      let last = -1;
      for (; stamp < end; stamp = findStamp(text, stamp + STAMP_LENGTH)) last = stamp;
      const line = text.slice(Math.max(start, last), text[end - 1] === '\r' ? end - 1 : end);
      if (last < 0 && line.trim() === '') continue;
      if (last !== start) this.#forgetRequest();
      const isUnderstood = last >= 0 && !(hasNul && line.includes('\0')) && this.#readLine(line);
      if (!isUnderstood || last !== start) this.#countDamaged();
      if (!isUnderstood) this.#forgetRequest();
    }
  }

  /** The writer ends every line, so the last value of one that is not ended may be cut. */
  #readUnfinished(line: string): void {
    const text = line.slice(STAMP_LENGTH);
    const changesNothing = findStamp(line, 1) === Infinity && (isAside(text) || isQuery(text));
    if (line.trim() !== '' && !changesNothing) this.#countDamaged();
  }

  #countDamaged(): void {
    if (this.#file.damaged++ === 0) this.#file.firstDamaged = this.#file.line;
  }

  #forgetRequest(): void {
    if (this.#latest.length === 0) return;
    this.#settle();
    this.#latest = [];
  }

  #readLine(whole: string): boolean {
    const stamp = this.#readStamp(whole);
    if (!stamp) return false;
    const text = whole.slice(STAMP_LENGTH);
    if (isAside(text)) return true;
    const errors = this.#latest.length > 0 && parseFailure(text, this.#latest.length);
    if (errors) return this.#fail(errors);
    this.#forgetRequest();

    const { time, recordedTime } = stamp;
    const { name, namespace, line } = this.#file;
    const operationOf = (request: Request): Operation => ({ request, namespace, line, time, recordedTime });
    if (text === SWSS_START || text === SAIREDIS_START) {
      const restarted = text === SWSS_START ? SWSS_DATABASES : SAIREDIS_DATABASES;
      this.#ready.push({ restarted, namespace, place: `${name}: line ${line}`, time, recordedTime });
      return true;
    }
    const viewFailure = parseViewFailure(text);
    if (viewFailure)
      this.#notice(`${name}: line ${line}: a change of view failed at ${recordedTime}: ${viewFailure}`);
    if (isQuery(text)) return true;
    const requests = parseSairedis(text);
    if (requests) {
      this.#latest = requests.map(operationOf);
      return (this.#isHeld = true);
    }
    const request = parseSwss(text);
    if (request) this.#ready.push(operationOf(request));
    return request !== undefined;
  }

  #fail(errors: readonly (string | undefined)[]): true {
    for (const [i, operation] of this.#latest.entries()) {
      const error = errors[i];
      if (this.#isHeld) this.#ready.push(error ? { ...operation, error } : operation);
      else if (error) this.#ready.push({ ...operation, error, undoes: operation });
    }
    this.#latest = [];
    this.#isHeld = false;
    return true;
  }
}
