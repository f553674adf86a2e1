import { isIP } from 'node:net';
import { Redis } from 'ioredis';
import type { TlsMaterial } from '../../options.js';
import type { Address } from '../address.js';

/** A client that does nothing unasked: by default ioredis resends writes and resubscribes in silence. */
export function createClient(address: Address, material: TlsMaterial | undefined): Redis {
  const secure = 'host' in address && address.tls;
  return new Redis({
    ...address,
    tls: secure ? { ...material, servername: isIP(address.host) ? undefined : address.host } : undefined,
    // RESP3 in ioredis drops the flush signal.
    protocol: 2,
    lazyConnect: true,
    retryStrategy: null,
    connectTimeout: 0,
    disconnectTimeout: 0,
    enableOfflineQueue: false,
    autoResubscribe: false,
    autoResendUnfulfilledCommands: false,
    enableReadyCheck: false,
    disableClientInfo: true,
    maintNotifications: 'disabled',
  });
}
