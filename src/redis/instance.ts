import type { Address } from '../model/address.js';

/** One way to a server: an address, or a tunnel that must be opened first. */
export interface Route {
  readonly label: string;
  open(): Promise<Address>;
  /** Why the far end hung up, when only the tunnel knows. */
  explainClose?(): Promise<string | undefined>;
}

/** The contents of PEM files. */
export interface TlsMaterial {
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
}

/** One Redis server. Databases on the same server share the same object. */
export interface Instance {
  readonly routes: readonly Route[];
  readonly user?: string;
  readonly password?: string;
  readonly tls?: TlsMaterial;
}
