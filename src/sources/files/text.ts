import { createReadStream, statSync } from 'node:fs';
import { addAbortSignal, Readable } from 'node:stream';
import { fromBytes } from '../../support/bytes.js';
import { codeOf, InputError, messageOf } from '../../support/errors.js';
import { LineError } from '../../support/line-error.js';
import type { InputOptions } from '../options.js';

const MIB = 1024 * 1024;
/** Just under the longest string that Node can hold. */
const MAX_INPUT_BYTES = 500 * MIB;
const MAX_LINE_BYTES = 64 * MIB;
const NEWLINE = 0x0a;

const READ_FAILURES: Record<string, string> = {
  ENOENT: 'no such file',
  EACCES: 'permission denied',
  EISDIR: 'it is a directory',
};

/** A file, or standard input for `-`. */
export class TextSource {
  readonly name: string;
  readonly #path: string;
  readonly #stdin: InputOptions['stdin'];
  readonly #signal: AbortSignal;

  constructor(path: string, { stdin, signal = new AbortController().signal }: InputOptions) {
    this.name = path === '-' ? 'standard input' : path;
    this.#path = path;
    this.#stdin = stdin;
    this.#signal = signal;
  }

  async *#chunks(limit: number): AsyncGenerator<Buffer> {
    const tooLarge = new InputError(
      `${this.name} is over the limit of ${limit / MIB} MiB; split it, or stream tuples with load --follow`,
    );
    let total = 0;
    try {
      if (this.#path !== '-' && statSync(this.#path).size > limit) throw tooLarge;
      const stream =
        this.#path === '-' && this.#stdin
          ? Readable.from(this.#stdin())
          : createReadStream(this.#path, { highWaterMark: MIB });
      for await (const chunk of addAbortSignal(this.#signal, stream) as AsyncIterable<Buffer>) {
        if ((total += chunk.length) > limit) throw tooLarge;
        yield chunk;
      }
    } catch (error) {
      this.#signal.throwIfAborted();
      if (error === tooLarge) throw error;
      throw new InputError(
        `cannot read ${this.name}: ${READ_FAILURES[codeOf(error) ?? ''] ?? messageOf(error)}`,
      );
    }
  }

  async readAll(): Promise<Buffer> {
    const chunks: Buffer[] = [];
    for await (const chunk of this.#chunks(MAX_INPUT_BYTES)) chunks.push(chunk);
    return Buffer.concat(chunks);
  }

  /** Runs of whole lines, as soon as they arrive. */
  async *lineRuns(): AsyncGenerator<Buffer> {
    let partial: Buffer[] = [];
    let partialBytes = 0;
    for await (const chunk of this.#chunks(Infinity)) {
      const end = chunk.lastIndexOf(NEWLINE) + 1;
      if (end > 0) {
        yield Buffer.concat([...partial, chunk.subarray(0, end)]);
        partial = [];
        partialBytes = 0;
      }
      partial.push(chunk.subarray(end));
      if ((partialBytes += chunk.length - end) > MAX_LINE_BYTES) {
        throw new InputError(`${this.name} has a line over the limit of ${MAX_LINE_BYTES / MIB} MiB`);
      }
    }
    if (partialBytes > 0) yield Buffer.concat(partial);
  }
}

export function countLineBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

export function decodeText(bytes: Buffer, firstLine = 1): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    const text = fromBytes(bytes);
    const line = firstLine + countLineBreaks(text.slice(0, text.search(/\p{Surrogate}/u)));
    throw new LineError(line, 'not UTF-8 text; save the file as UTF-8');
  }
}
