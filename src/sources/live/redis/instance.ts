import type { TlsMaterial } from '../../options.js';
import type { Address } from '../address.js';

/** One way to a server: an address, or a tunnel that must be opened first. */
export interface Route {
  readonly label: string;
  open(): Promise<Address>;
  /** Why the far end hung up, when only the tunnel knows. */
  explainClose?(): Promise<string | undefined>;
  /** Keeps a tunnel open while an upload holds up its heartbeats, until the returned function is called. */
  holdOpen?(): (() => void) | undefined;
}

/** One Redis server. Databases on the same server share the same object. */
export interface Instance {
  readonly routes: readonly Route[];
  readonly user?: string;
  readonly password?: string;
  readonly tls?: TlsMaterial;
}
