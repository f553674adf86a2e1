import { isMarker, type StreamItem } from '../model/change.js';
import type { Masker } from '../model/secrets.js';
import { sorted } from './collecting.js';
import type { Format, FormatName, FormatOptions } from './format.js';
import { jsonlFormat } from './jsonl.js';
import type { Writer } from './writer.js';

const WRITE_SIZE = 128 * 1024;

/** Formats are loaded when they are needed, which keeps a script's single `set` quick. */
async function loadFormat(name: FormatName): Promise<(options: FormatOptions) => Format> {
  switch (name) {
    case 'jsonl':
      return jsonlFormat;
    case 'tsv':
      return (await import('./tsv.js')).tsvFormat;
    case 'pretty':
      return (await import('./pretty.js')).prettyFormat;
    case 'table':
      return (await import('./table.js')).tableFormat;
    case 'config':
      return (await import('./config.js')).configFormat;
    case 'redis-dump':
      return (await import('./redis-dump.js')).redisDumpFormat;
  }
}

/** Gathers small pieces into writes of a good size, and stops when the reader leaves or `signal` is aborted. */
export async function writePieces(
  writer: Writer,
  pieces: Iterable<string>,
  signal?: AbortSignal,
): Promise<void> {
  let text = '';
  for (const piece of pieces) {
    text += piece;
    if (text.length < WRITE_SIZE) continue;
    await writer.write(text);
    text = '';
    if (writer.failure || signal?.aborted) return;
  }
  await writer.write(text);
}

export interface ReportOptions extends FormatOptions {
  readonly format: FormatName;
  readonly sort: boolean;
  readonly masker: Masker | undefined;
}

/** Tuples on their way out: masked, formatted, written. */
export class Report {
  /** Whether rows are written as they come, and not held to the end. */
  readonly streams: boolean;
  readonly #writer: Writer;
  readonly #format: Format;
  readonly #masker: Masker | undefined;

  private constructor(writer: Writer, format: Format, masker: Masker | undefined, streams: boolean) {
    this.#writer = writer;
    this.#format = format;
    this.#masker = masker;
    this.streams = streams;
  }

  static async open(writer: Writer, options: ReportOptions): Promise<Report> {
    const format = (await loadFormat(options.format))(options);
    const collects = options.format === 'table' || options.format === 'config';
    return new Report(
      writer,
      options.sort && !collects ? sorted(format) : format,
      options.masker,
      !collects && !options.sort,
    );
  }

  add(items: readonly StreamItem[]): Promise<void> {
    const masker = this.#masker;
    const shown = masker ? items.map((item) => (isMarker(item) ? item : masker.change(item))) : items;
    return this.#writer.write(this.#format.add(shown));
  }

  end(signal?: AbortSignal): Promise<void> {
    return writePieces(this.#writer, this.#format.end?.() ?? [], signal);
  }
}
