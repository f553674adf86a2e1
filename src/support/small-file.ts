import { readFileSync, statSync } from 'node:fs';
import { codeOf, InputError, messageOf } from './errors.js';

/** Far above any real database config or certificate. */
export const MAX_CONFIG_BYTES = 1024 * 1024;

export function tooLarge(path: string): InputError {
  return new InputError(`${path} is over 1 MiB, too large for a configuration file`);
}

/** A configuration file's content, or undefined if there is no such file. */
export async function readSmallFile(path: string): Promise<Buffer | undefined> {
  try {
    if (statSync(path).size <= MAX_CONFIG_BYTES) return readFileSync(path);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw new InputError(`cannot read ${path}: ${messageOf(error)}`);
  }
  throw tooLarge(path);
}
