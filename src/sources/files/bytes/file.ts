// The bytes of an input, and what kind of thing they are.
import { type Stats, statSync } from 'node:fs';
import { addAbortSignal, PassThrough, pipeline } from 'node:stream';
import { codeOf, InputError, messageOf, SwssError } from '../../../support/errors.js';
import { streamOf } from '../../../support/file-stream.js';
import { inputName, type InputOptions } from '../../options.js';
import { hasRecordedLine } from '../recording/excerpt.js';

export const MIB = 1024 * 1024;
/** Several times what a switch's disk can hold. */
export const MAX_UNPACKED_BYTES = 16 * 1024 * MIB;
const MAX_LINE_BYTES = 64 * MIB;
const NEWLINE = 0x0a;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');
/** Large chunks spare gzip most of its turns through the event loop. */
const UNPACKED_CHUNK_BYTES = 512 * 1024;
const READ_FAILURES: Record<string, string> = {
  ENOENT: 'no such file',
  EACCES: 'permission denied',
  Z_BUF_ERROR: 'the gzip data ends too soon; the file may be truncated',
  Z_DATA_ERROR: 'the gzip data is damaged',
};

export type Chunks = AsyncIterable<Buffer>;

/** A file on disk or in an archive, or a pipe. */
export interface InputFile {
  /** For messages. */
  readonly name: string;
  readonly path: string;
  /** The bytes as stored, when that is known beforehand. */
  readonly size?: number;
  /** A pipe can be read only once, and may pause. */
  readonly isPipe: boolean;
  /** Whether its end is that of what was saved. A pipe also ends when its writer fails. */
  readonly endsWhole: boolean;
  read(): Chunks;
}

export interface Opened {
  readonly file: InputFile;
  readonly kind: 'archive' | 'recording' | 'json';
  /** The first characters. */
  readonly head: string;
  /** All of it, unpacked. */
  readonly chunks: Chunks;
}

export function unreadable(name: string, error: unknown): unknown {
  const code = codeOf(error);
  if (error instanceof SwssError || typeof code !== 'string' || code === 'ABORT_ERR') return error;
  return new InputError(`cannot read ${name}: ${READ_FAILURES[code] ?? messageOf(error)}`);
}

export function tooLargeUnpacked(name: string): InputError {
  return new InputError(`${name} is over the limit of ${MAX_UNPACKED_BYTES / MIB / 1024} GiB when unpacked`);
}

export function statOf(path: string): Stats | undefined {
  try {
    return path === '-' ? undefined : statSync(path);
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** A file on disk, or standard input for `-`. */
export function fileAt(path: string, { stdin, isStdinFile, signal, onBytes }: InputOptions): InputFile {
  const name = inputName(path);
  const stats = statOf(path);
  const isPipe = !stats?.isFile();
  let wasRead = false;
  async function* read(): Chunks {
    if (isPipe && wasRead) throw new InputError(`${name} can be read only once`);
    wasRead = true;
    try {
      // Unlike a stream made from the iterator, this one ends on a signal while its source is silent.
      const stream = path === '-' && stdin ? pipeline(stdin(), new PassThrough(), () => {}) : streamOf(path);
      for await (const chunk of (signal ? addAbortSignal(signal, stream) : stream) as Chunks) {
        if (!isPipe) onBytes?.(chunk.length);
        yield chunk;
      }
    } catch (error) {
      signal?.throwIfAborted();
      throw unreadable(name, error);
    }
  }
  return {
    name,
    path,
    size: isPipe ? undefined : stats?.size,
    isPipe,
    endsWhole: !isPipe || (path === '-' && !!isStdinFile),
    read,
  };
}

/** The first items of a stream, which goes on to give them too. */
export async function peek<T>(
  items: AsyncIterable<T>,
  isEnough: (first: readonly T[]) => boolean,
): Promise<[first: T[], all: AsyncIterable<T>]> {
  const iterator = items[Symbol.asyncIterator]();
  const first: T[] = [];
  for (let next; !isEnough(first) && !(next = await iterator.next()).done; ) first.push(next.value);
  async function* all(): AsyncIterable<T> {
    try {
      yield* first;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return [first, all()];
}

async function* gunzipped(name: string, packed: Chunks): Chunks {
  const { createGunzip } = await import('node:zlib');
  let total = 0;
  try {
    for await (const chunk of pipeline(
      packed,
      createGunzip({ chunkSize: UNPACKED_CHUNK_BYTES }),
      () => {},
    ) as Chunks) {
      if ((total += chunk.length) > MAX_UNPACKED_BYTES) throw tooLargeUnpacked(name);
      yield chunk;
    }
  } catch (error) {
    throw unreadable(name, error);
  }
}

/** A log that was truncated under its writer begins with NULs. A pipe of them may never end, hence the limit. */
async function* afterHole(chunks: Chunks, limit: number): Chunks {
  let isInHole = true;
  for await (const chunk of chunks) {
    const start: number =
      !isInHole || (limit -= chunk.length) < 0
        ? 0
        : chunk.equals(Buffer.alloc(chunk.length))
          ? -1
          : chunk.findIndex(Boolean);
    isInHole = start < 0;
    if (!isInHole) yield chunk.subarray(start);
  }
}

async function* without(count: number, chunks: Chunks): Chunks {
  for await (const chunk of chunks) {
    yield chunk.subarray(count);
    count = Math.max(0, count - chunk.length);
  }
}

/** Undefined while more is needed to tell. A recording may begin in the middle of a long line. */
function kindOf(head: string): Opened['kind'] | undefined {
  if (/^ustar *\0/.test(head.slice(257, 265))) return 'archive';
  if (hasRecordedLine(head)) return 'recording';
  return /^\s*[[{].*\r?\n|\S.*\r?\n.*\r?\n/y.test(head) || head.length >= 2 * MIB ? 'json' : undefined;
}

/** Reads no more of a pipe than it takes to tell what comes through it. */
export async function openFile(file: InputFile): Promise<Opened> {
  const [start, stored] = await peek(file.read(), (first) => Buffer.concat(first).length >= 2);
  const magic = Buffer.concat(start);
  const unpacked = afterHole(
    magic[0] === 0x1f && magic[1] === 0x8b ? gunzipped(file.name, stored) : stored,
    file.isPipe ? MAX_LINE_BYTES : Infinity,
  );
  const markOf = (bytes: Buffer): number => (bytes.subarray(0, 3).equals(BYTE_ORDER_MARK) ? 3 : 0);
  const headOf = (bytes: Buffer): string => bytes.toString('latin1', markOf(bytes));
  const [first, chunks] = await peek(unpacked, (read) => !!kindOf(headOf(Buffer.concat(read))));
  const bytes = Buffer.concat(first);
  const head = headOf(bytes);
  return {
    file,
    kind: kindOf(head) ?? 'json',
    head: head.slice(0, 4096),
    chunks: without(markOf(bytes), chunks),
  };
}

/** Runs of whole lines, as soon as they arrive. Only the last may lack its line break. */
export async function* lineRuns({ file, chunks }: Opened): AsyncGenerator<Buffer> {
  let partial: Buffer[] = [];
  let partialBytes = 0;
  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      // Only the line that spans two chunks is copied.
      const start = partialBytes > 0 ? chunk.indexOf(NEWLINE) + 1 : 0;
      if (start > 0) yield Buffer.concat([...partial, chunk.subarray(0, start)]);
      if (end > start) yield chunk.subarray(start, end);
      partial = [];
      partialBytes = 0;
    }
    partial.push(chunk.subarray(end));
    if ((partialBytes += chunk.length - end) > MAX_LINE_BYTES)
      throw new InputError(`${file.name} has a line over the limit of ${MAX_LINE_BYTES / MIB} MiB`);
  }
  if (partialBytes > 0) yield Buffer.concat(partial);
}
