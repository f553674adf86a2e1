import { addAbortSignal } from 'node:stream';
import { codeOf, InputError, messageOf } from './errors.js';
import { streamOf } from './file-stream.js';

/** Far above any real database config or certificate. */
export const MAX_CONFIG_BYTES = 1024 * 1024;

export function tooLarge(path: string): InputError {
  return new InputError(`${path} is over 1 MiB, too large for a configuration file`);
}

/** A configuration file's content, or undefined if there is no such file. */
export async function readSmallFile(path: string, signal?: AbortSignal): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    const stream = streamOf(path);
    for await (const chunk of (signal ? addAbortSignal(signal, stream) : stream) as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > MAX_CONFIG_BYTES) break;
      chunks.push(chunk);
    }
  } catch (error) {
    signal?.throwIfAborted();
    if (codeOf(error) === 'ENOENT') return undefined;
    throw new InputError(`cannot read ${path}: ${messageOf(error)}`);
  }
  if (size > MAX_CONFIG_BYTES) throw tooLarge(path);
  return Buffer.concat(chunks);
}
