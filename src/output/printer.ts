import { isMarker, type Stream, type StreamItem } from '../model/change.js';
import type { Masker } from '../model/secrets.js';
import { toBytes } from '../support/bytes.js';
import { SwssError } from '../support/errors.js';
import { sorted } from './collecting.js';
import { type AnyFormat, type Format, type FormatOptions, isBare, isLoadable } from './format.js';
import { jsonlFormat } from './jsonl.js';
import { WholeOutput } from './whole-output.js';
import type { Writer } from './writer.js';

const WRITE_SIZE = 128 * 1024;

/** Formats are loaded when they are needed, which keeps a script's single `set` quick. */
async function loadFormat(name: AnyFormat): Promise<(options: FormatOptions) => Format> {
  switch (name) {
    case 'jsonl':
      return jsonlFormat;
    case 'tsv':
      return (await import('./tsv.js')).tsvFormat;
    case 'pretty':
      return (await import('./pretty.js')).prettyFormat;
    case 'table':
      return (await import('./table/table.js')).tableFormat;
    case 'config':
      return (await import('./config.js')).configFormat;
    case 'redis-dump':
      return (await import('./redis-dump.js')).redisDumpFormat;
    case 'keys':
      return (await import('./bare.js')).keysFormat;
    case 'values':
      return (await import('./bare.js')).valuesFormat;
  }
}

interface TextWriter {
  readonly failure: Error | undefined;
  write(text: string): Promise<void>;
}

/** Writes the very bytes that text stands for, UTF-8 or not. */
function exactBytes(writer: Writer): TextWriter {
  return {
    get failure() {
      return writer.failure;
    },
    write: (text) => writer.write(toBytes(text)),
  };
}

/** Gathers small pieces into writes of a good size, and stops when the reader leaves or `signal` is aborted. */
export async function writePieces(
  writer: TextWriter,
  pieces: Iterable<string>,
  signal?: AbortSignal,
): Promise<void> {
  let text = '';
  for (const piece of pieces) {
    text += piece;
    if (text.length < WRITE_SIZE) continue;
    await writer.write(text);
    text = '';
    if (writer.failure) return;
    signal?.throwIfAborted();
  }
  await writer.write(text);
}

export interface PrinterOptions extends FormatOptions {
  readonly format: AnyFormat;
  readonly sort: boolean;
  readonly claimsWhole: boolean;
  readonly masker: Masker | undefined;
}

/** Tuples on their way out: masked, formatted, written. */
export class Printer {
  /** Whether rows are written as they come, and not held to the end. */
  readonly streams: boolean;
  readonly #writer: TextWriter;
  readonly #format: Format;
  readonly #options: PrinterOptions;

  private constructor(writer: Writer, make: (options: FormatOptions) => Format, options: PrinterOptions) {
    const collects = options.format === 'table' || options.format === 'config' || isBare(options.format);
    const isGuarded = options.claimsWhole && isLoadable(options.format) && !writer.isTerminal;
    this.#writer = isGuarded
      ? new WholeOutput(writer)
      : options.format === 'values'
        ? exactBytes(writer)
        : writer;
    this.#format = options.sort && !collects ? sorted(options, make) : make(options);
    this.#options = options;
    this.streams = !collects && !options.sort;
  }

  static async open(writer: Writer, options: PrinterOptions): Promise<Printer> {
    return new Printer(writer, await loadFormat(options.format), options);
  }

  add(items: readonly StreamItem[]): Promise<void> {
    const { masker } = this.#options;
    const shown = masker ? items.map((item) => (isMarker(item) ? item : masker.change(item))) : items;
    return this.#writer.write(this.#format.add(shown));
  }

  async end(signal?: AbortSignal): Promise<void> {
    await writePieces(this.#writer, this.#format.end?.() ?? [], signal);
    if (this.#writer instanceof WholeOutput) await this.#writer.release();
  }

  /** Prints a whole stream. If it fails, a person still gets the rows that were read. */
  async print(stream: Stream, signal?: AbortSignal): Promise<void> {
    try {
      for await (const items of stream) {
        signal?.throwIfAborted();
        await this.add(items);
      }
    } catch (error) {
      // A config file that lacks a namespace, or a list that lacks a value, would look complete.
      const { format } = this.#options;
      if (error instanceof SwssError && format !== 'config' && format !== 'redis-dump' && !isBare(format))
        await writePieces(this.#writer, this.#format.end?.() ?? []);
      if (this.#writer instanceof WholeOutput) await this.#writer.release();
      throw error;
    }
    await this.end(signal);
  }
}
