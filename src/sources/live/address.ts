import { InputError } from '../../support/errors.js';

export type Address =
  { readonly path: string } | { readonly host: string; readonly port: number; readonly tls?: boolean };

export const DEFAULT_PORT = 6379;

export interface ServerUrl {
  readonly address: Address;
  readonly user: string | undefined;
  readonly password: string | undefined;
  readonly db: string | undefined;
}

export function addressLabel(address: Address): string {
  if ('path' in address) return address.path;
  return `${address.host.includes(':') ? `[${address.host}]` : address.host}:${address.port}`;
}

/** The URL is never quoted in an error: it may hold a password. */
export function parseServerUrl(text: string): ServerUrl {
  const invalid = new InputError(
    'invalid server URL; use redis://[USER:PASSWORD@]HOST[:PORT], rediss://... or unix:///PATH, ' +
      'with special characters percent-encoded',
  );
  // URL refuses credentials without a host, which is how a socket URL carries them.
  const url = URL.parse(text.replace(/^(unix:\/\/[^/]*@)\//i, '$1localhost/'));
  if (!url || url.hash) throw invalid;
  const decode = (part: string): string => {
    try {
      return decodeURIComponent(part);
    } catch {
      throw invalid;
    }
  };
  const user = decode(url.username) || undefined;
  const password = decode(url.password) || undefined;
  const path = decode(url.pathname);
  const db = url.searchParams.get('db') ?? undefined;
  if ([...url.searchParams.keys()].some((name) => name !== 'db')) throw invalid;

  if (url.protocol === 'unix:' && ['', 'localhost'].includes(url.host) && path.length > 1) {
    return { address: { path }, user, password, db };
  }
  if (!['redis:', 'rediss:'].includes(url.protocol) || !url.hostname || !/^\/?\d*$/.test(path)) throw invalid;
  if (url.port === '0') throw invalid;
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const address = { host, port: Number(url.port || DEFAULT_PORT), tls: url.protocol === 'rediss:' };
  return { address, user, password, db: path.slice(1) || db };
}
