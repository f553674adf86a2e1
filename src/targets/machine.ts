import { readFileSync, statSync } from 'node:fs';
import { type Address, addressLabel } from '../model/address.js';
import { codeOf, InputError, messageOf } from '../model/errors.js';
import type { Route } from '../redis/instance.js';

/** Far above any real database config or certificate. */
export const MAX_CONFIG_BYTES = 1024 * 1024;

/** Where a switch's files and sockets are: here, or at the far end of SSH. */
export interface Machine {
  /** The file's content, or undefined if there is no such file. */
  readFile(path: string): Promise<Buffer | undefined>;
  route(address: Address): Route;
  close(): Promise<void>;
}

export function tooLarge(path: string): InputError {
  return new InputError(`${path} is over 1 MiB, too large for a configuration file`);
}

export const localMachine: Machine = {
  async readFile(path) {
    try {
      if (statSync(path).size <= MAX_CONFIG_BYTES) return readFileSync(path);
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return undefined;
      throw new InputError(`cannot read ${path}: ${messageOf(error)}`);
    }
    throw tooLarge(path);
  },
  route: (address) => ({ label: addressLabel(address), open: async () => address }),
  async close() {},
};
