import { readSmallFile } from '../../support/small-file.js';
import { type Address, addressLabel } from './address.js';
import type { Route } from './redis/instance.js';

/** Where a switch's files and sockets are: here, or at the far end of SSH. */
export interface Machine {
  /** The file's content, or undefined if there is no such file. */
  readFile(path: string): Promise<Buffer | undefined>;
  route(address: Address): Route;
  close(): Promise<void>;
}

export function localMachine(signal: AbortSignal | undefined): Machine {
  return {
    readFile: (path) => readSmallFile(path, signal),
    route: (address) => ({ label: addressLabel(address), open: async () => address }),
    async close() {},
  };
}
