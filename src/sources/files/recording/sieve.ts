// Finds the lines of a recording that hold some texts, in the bytes, before any line is parsed.
import { toBuffer } from '../../../support/bytes.js';
import { ANSWERS, ASIDES } from './sairedis.js';
import { STAMP_LENGTH } from './stamp.js';

const NEWLINE = 0x0a;
const BAR = 0x7c;
/** For a text of this length or less, `indexOf` leaps from one first byte to the next, at the speed of memory. */
const ANCHOR_BYTES = 7;
const SAMPLE_BYTES = 8192;
/** A hit that has to be checked here costs as much as this many that `indexOf` dismisses itself. */
const CHECK_COST = 10;
/** More texts than this are searched for in one pass. */
const MAX_PASSES = 12;
const FOLLOWERS = new Set(Buffer.from(ANSWERS + ASIDES));

/** A text, and the part of it that is quickest to search for. */
class Needle {
  readonly #bytes: Buffer;
  #anchor: Buffer;
  #offset = 0;

  constructor(text: string) {
    this.#bytes = toBuffer(text);
    this.#anchor = this.#bytes;
  }

  /** Chooses the anchor that is rarest in a sample. */
  tune(sample: string, counts: Uint32Array): void {
    let least = Infinity;
    for (const [at, byte] of this.#bytes.entries()) {
      if (counts[byte] >= least) continue;
      const anchor = this.#bytes.subarray(at, at + ANCHOR_BYTES);
      const cost = counts[byte] + CHECK_COST * (sample.split(anchor.toString('latin1')).length - 1);
      if (cost < least) [least, this.#anchor, this.#offset] = [cost, anchor, at];
    }
  }

  /** Adds one place for each line that holds it. */
  find(run: Buffer, places: number[]): void {
    const bytes = this.#bytes;
    for (let at = run.indexOf(this.#anchor, this.#offset); at >= 0; at = run.indexOf(this.#anchor, at + 1)) {
      const start = at - this.#offset;
      let same = 0;
      while (same < bytes.length && run[start + same] === bytes[same]) same++;
      if (same < bytes.length) continue;
      places.push(start);
      if ((at = run.indexOf(NEWLINE, at)) < 0) return;
    }
  }
}

/** Whether a line may belong with the one before: an answer, an aside, or anything that is not a clean line. */
function follows(run: Buffer, start: number): boolean {
  const at = start + STAMP_LENGTH;
  return run[at - 1] !== BAR || run[at - 8] !== 0x2e || (run[at + 1] === BAR && FOLLOWERS.has(run[at]));
}

export class Sieve {
  /** Whether no line matters. */
  readonly isEmpty: boolean;
  readonly #needles: readonly Needle[];
  readonly #pattern: RegExp | undefined;
  #siftedBytes = 0;
  #tunesAt = 0;

  constructor(texts: ReadonlySet<string>) {
    const isMany = texts.size > MAX_PASSES;
    const escaped = (text: string): string => toBuffer(text).toString('hex').replace(/../g, '\\x$&');
    this.isEmpty = texts.size === 0;
    this.#needles = isMany ? [] : Array.from(texts, (text) => new Needle(text));
    this.#pattern = isMany ? new RegExp([...texts].sort().map(escaped).join('|'), 'g') : undefined;
  }

  /** What is rare changes along a recording, which begins with the configuration and goes on with routes. */
  #tune(run: Buffer): void {
    if ((this.#siftedBytes += run.length) < this.#tunesAt || run.length < SAMPLE_BYTES) return;
    this.#tunesAt = this.#siftedBytes * 4;
    const sample = run.subarray(-SAMPLE_BYTES);
    const counts = new Uint32Array(256);
    for (const byte of sample) counts[byte]++;
    for (const needle of this.#needles) needle.tune(sample.toString('latin1'), counts);
  }

  /**
   * The lines that hold a text, each with its whole exchange: the request, its answer, and the asides between them.
   * The first and the last exchange always come too, because each may go on in another run.
   */
  sift(run: Buffer): Buffer {
    this.#tune(run);
    const places = [0, run.length - 1];
    for (const needle of this.#needles) needle.find(run, places);
    if (this.#pattern)
      for (const { index } of run.toString('latin1').matchAll(this.#pattern)) places.push(index);
    const lineStart = (at: number): number => (at === 0 ? 0 : run.lastIndexOf(NEWLINE, at - 1) + 1);
    const lineEnd = (at: number): number => run.indexOf(NEWLINE, at) + 1 || run.length;
    const spans: [start: number, end: number][] = [];
    let end = 0;
    for (const place of Int32Array.from(places).sort()) {
      if (place < end) continue;
      let start = lineStart(place);
      while (start > end && follows(run, start)) start = lineStart(start - 1);
      const isJoined = start === end && spans.length > 0;
      for (end = lineEnd(place); end < run.length && follows(run, end); ) end = lineEnd(end);
      if (isJoined) spans[spans.length - 1][1] = end;
      else spans.push([start, end]);
    }
    return spans.length === 1 ? run : Buffer.concat(spans.map((span) => run.subarray(...span)));
  }
}
