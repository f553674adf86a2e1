import { constants, createReadStream, fstatSync, openSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { isatty, ReadStream } from 'node:tty';

const CHUNK_BYTES = 64 * 1024;

/** A thread that waits for a FIFO or a terminal would keep the process from ending, so those are polled. */
export function streamOf(path: string): Readable {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  if (fstatSync(fd).isFIFO()) return new Socket({ fd, writable: false });
  return isatty(fd) ? new ReadStream(fd) : createReadStream('', { fd, highWaterMark: CHUNK_BYTES });
}
