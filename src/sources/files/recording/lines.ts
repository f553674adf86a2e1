// The lines of a recording, which may be damaged anywhere.
import { inBackground, within } from '../../../support/async.js';
import { fromBytes } from '../../../support/bytes.js';
import { InputError } from '../../../support/errors.js';
import { counted } from '../../../support/wording.js';
import { lineRuns, type Opened } from '../bytes/file.js';
import { recordingNamed } from '../bytes/file-names.js';
import { isColoured, isPadded, lineNumberIn, withoutColours } from './excerpt.js';
import { type ExchangeOptions, Exchanges, notSwssRec } from './exchanges.js';
import type { RecordedEntry } from './operation.js';
import { isWholeSairedis, QUERIES } from './sairedis.js';
import type { Sieve } from './sieve.js';
import { findStamp, STAMP, STAMP_LENGTH, stampReader } from './stamp.js';
import { binaryStart, SWSS_START } from './swss.js';

/** How long a request from a pipe waits for the line that would say that it failed. */
const FAILURE_WAIT_MS = 100;
/** This much is parsed at once. The start of a recording always is, which shows what kind it is and when it began. */
const SLICE_BYTES = 64 * 1024;
const CUT_FAILURE = 'an unknown status, whose line is cut';

export interface ReaderOptions extends ExchangeOptions {
  /** Finds the lines that matter. Without it, all do. */
  readonly sieve?: Sieve;
}

interface FileState {
  readonly name: string;
  readonly namespace: string | undefined;
  readonly isColoured: boolean;
  readonly isPadded: boolean;
  /** Only SONiC's own name shows that a file is not several rotations, joined in some order. */
  readonly isOrdered: boolean;
  line: number;
  /** The number that grep gave the line before. */
  grepLine: number;
  first?: string;
  damaged: number;
  firstDamaged: string;
  hasSkipped: boolean;
  /** The line before ended in raw bytes, which may go on for more lines. */
  isInBinary: boolean;
}

/** Reads one recording, through all of its rotations. */
export class RecordingReader {
  readonly #options: ReaderOptions;
  readonly #exchanges: Exchanges;
  readonly #readStamp = stampReader();
  #file!: FileState;
  #parsedBytes = 0;

  constructor(options: ReaderOptions) {
    this.#options = options;
    this.#exchanges = new Exchanges(options);
  }

  get #sieve(): Sieve | undefined {
    return this.#parsedBytes >= SLICE_BYTES && this.#exchanges.hasRequests ? this.#options.sieve : undefined;
  }

  /** Whether nothing in the rest of the recording matters. */
  get isDone(): boolean {
    return this.#sieve?.isEmpty ?? false;
  }

  async *read(opened: Opened): AsyncGenerator<RecordedEntry[]> {
    const { name, path, isPipe } = opened.file;
    const exchanges = this.#exchanges;
    const lookalike = /(?:^|\/)(retry|responsepublisher)\.(?:asic\d+\.)?rec[^/]*$/.exec(path)?.[1];
    if (lookalike) throw notSwssRec(name, `${lookalike}.rec`);
    const namespace = recordingNamed(path)?.namespace ?? /\.(asic\d+)\.rec\b/.exec(path)?.[1];
    const known = { name, namespace, isColoured: isColoured(opened.head), isOrdered: !!recordingNamed(path) };
    const file = (this.#file = {
      ...known,
      isPadded: isPadded(opened.head),
      line: 0,
      grepLine: NaN,
      damaged: 0,
      firstDamaged: '',
      hasSkipped: false,
      isInBinary: false,
    });
    exchanges.file = name;
    const runs = lineRuns(opened);
    try {
      while (!this.isDone) {
        const pending = inBackground(runs.next());
        if (isPipe && exchanges.isHolding && !(await within(FAILURE_WAIT_MS, pending))) {
          exchanges.release();
          yield* exchanges.take();
        }
        const next = await pending;
        if (next.done) break;
        for (const slice of this.#slices(next.value)) {
          this.#readRun(fromBytes(slice));
          yield* exchanges.take();
        }
      }
    } finally {
      void runs.return(undefined).catch(() => {});
      const count = `${file.hasSkipped ? 'at least ' : ''}${counted(file.damaged, 'line')}`;
      if (file.damaged > 0)
        this.#options.notice(
          `${name}: skipped ${count} that ${file.damaged === 1 ? 'was' : 'were'} cut or not understood, the first ${file.firstDamaged}`,
        );
    }
    if (file.line > 1 && file.damaged === file.line)
      throw new InputError(`${name} is neither a swss.rec nor a sairedis.rec: no line was understood`);
  }

  /** Hands out the request that was held back for its failure. */
  end(): Iterable<RecordedEntry[]> {
    this.#exchanges.settle();
    return this.#exchanges.take();
  }

  /** The parts of a run that are to be parsed. */
  *#slices(run: Buffer): Generator<Buffer> {
    for (let isSifted = false; run.length > 0; ) {
      const sieve: Sieve | false | undefined = !isSifted && !this.#file.isColoured && this.#sieve;
      if (sieve) [run, isSifted, this.#file.hasSkipped] = [sieve.sift(run), true, true];
      const end = run.indexOf(0x0a, SLICE_BYTES) + 1 || run.length;
      this.#parsedBytes += end;
      yield run.subarray(0, end);
      run = run.subarray(end);
    }
  }

  #readRun(run: string): void {
    const file = this.#file;
    const text = file.isColoured ? withoutColours(run) : run;
    if (file.line === 0 && /^[^\n\r]*\r[^\n\r|]{0,1100}\d{4}-\d\d-/.test(text))
      throw new InputError(`${file.name}: its lines end in CR alone; convert them to LF`);
    const hasNul = text.includes('\0');
    let stamp = findStamp(text, 0);
    for (let start = 0, end = 0; start < text.length; start = end + 1) {
      file.line++;
      end = text.indexOf('\n', start);
      const isEnded = end >= 0;
      if (!isEnded) end = text.length;
      // After a crash, the next line follows a cut one directly, or after a run of NULs.
      let last = -1;
      for (; stamp < end; stamp = findStamp(text, stamp + STAMP_LENGTH)) last = stamp;
      let line = text.slice(Math.max(start, last), text[end - 1] === '\r' ? end - 1 : end);
      if (file.isPadded) line = line.trimEnd();
      if (last < 0 && (file.isInBinary || line.trim() === '')) continue;
      const isClean =
        last === start || (last < 0 ? line.trim() === '--' : this.#readLead(text.slice(start, last)));
      if (!isClean || last < 0) this.#exchanges.settle();
      const binaryAt = binaryStart(line, STAMP_LENGTH);
      if ((file.isInBinary = binaryAt >= 0)) line = line.slice(0, binaryAt);
      const isUnderstood =
        last < 0 ? isClean : !(hasNul && line.includes('\0')) && this.#readLine(line, isEnded);
      if (!isUnderstood || !isClean) this.#countDamaged(line);
      if (!isUnderstood) this.#exchanges.settle();
    }
  }

  /** Where grep has left lines out, a failure may be that of one of them. */
  #readLead(text: string): boolean {
    // Unless lines have numbers, `2027-` is what is left of one that was cut.
    const line = /^\d{4}-$/.test(text) && Number.isNaN(this.#file.grepLine) ? undefined : lineNumberIn(text);
    if (line !== undefined && line > this.#file.grepLine + 1) this.#exchanges.settle();
    this.#file.grepLine = line ?? NaN;
    return line !== undefined;
  }

  #countDamaged(line: string): void {
    const file = this.#file;
    const time = STAMP.test(line.slice(0, STAMP_LENGTH)) && line.slice(0, STAMP_LENGTH - 1);
    if (file.damaged++ === 0)
      file.firstDamaged = !file.hasSkipped
        ? `at line ${file.line}`
        : time
          ? `at ${time}`
          : `after line ${file.line}`;
  }

  #readLine(whole: string, isEnded: boolean): boolean {
    const stamp = this.#readStamp(whole);
    if (!stamp) return false;
    const text = whole.slice(STAMP_LENGTH);
    if (!isEnded && !this.#isWhole(text)) return this.#readCut(text);
    const { time, recordedTime } = stamp;
    const file = this.#file;
    const predates = !file.isOrdered && recordedTime < (file.first ??= recordedTime) ? file.name : undefined;
    return this.#exchanges.read(text, { namespace: file.namespace, time, recordedTime, predates });
  }

  /** The writer ends every line, so the last value of one that is not ended may be cut. */
  #isWhole(text: string): boolean {
    return text[1] === '|'
      ? isWholeSairedis(text, this.#exchanges.awaiting)
      : text === SWSS_START || /^[\w-]+:[^|]+\|DEL$/.test(text);
  }

  /** Says whether nothing is lost with the line. A failure is one whatever its status was. */
  #readCut(text: string): boolean {
    if (text[0] === 'E' && (text[1] ?? '|') === '|')
      this.#exchanges.settle(Array<string>(this.#exchanges.awaiting).fill(CUT_FAILURE));
    return text[1] === '|' && `#@${QUERIES}GAFQ`.includes(text[0]);
  }
}
