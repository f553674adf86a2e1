import { setTimeout as sleep } from 'node:timers/promises';
import { inBackground } from '../../../support/async.js';
import { ServerError } from '../../../support/errors.js';
import { Connection } from './connection.js';
import { unlessDenied } from './failures.js';
import type { Instance } from './instance.js';

const FLUSH_CHANNEL = '__redis__:invalidate';
const HEARTBEAT_MS = 1000;

const subscribers = new Set<Connection>();

/** Redis buffers for ever what a subscriber does not read, so they must go before the process stops. */
export function dropSubscribers(): void {
  for (const connection of subscribers) connection.fail(new ServerError('lost', 'swssctl was suspended'));
}

/** A connection for subscribing. Its socket is never paused, and a heartbeat notices a silent peer. */
export async function openSubscriber(instance: Instance, signal?: AbortSignal): Promise<Connection> {
  const connection = await Connection.open(instance, 'subscriber', signal);
  subscribers.add(connection);
  const heartbeat = setInterval(() => {
    if (connection.isOpen) return void inBackground(connection.call('PING'));
    clearInterval(heartbeat);
    subscribers.delete(connection);
  }, HEARTBEAT_MS).unref();
  return connection;
}

/** Resolves once every message that was published before the call has been delivered. */
export async function catchUp(subscriber: Connection): Promise<void> {
  // Any reply will do, even a refusal: it comes after those messages.
  await unlessDenied(subscriber.call('PING'));
}

/** Unsubscribes from everything, but does not wait long for a frozen server. */
export async function unsubscribe(
  subscriber: Connection,
  command: 'UNSUBSCRIBE' | 'PUNSUBSCRIBE',
): Promise<void> {
  await Promise.race([subscriber.call(command).catch(() => {}), sleep(1000, undefined, { ref: false })]);
  subscriber.close();
}

/**
 * Asks for a null message whenever any database is flushed, which keyspace events never report.
 * Must come before other subscriptions. False where the server or an ACL does not allow it.
 */
export async function trackFlushes(subscriber: Connection): Promise<boolean> {
  // TRACKINGINFO came with 6.2, and tracking could crash the servers before it.
  const [supported, id] = await Promise.all([
    unlessDenied(subscriber.call('CLIENT', 'TRACKINGINFO')),
    unlessDenied(subscriber.call<number>('CLIENT', 'ID')),
  ]);
  if (!supported || id === undefined) return false;
  if (!(await unlessDenied(subscriber.call('CLIENT', 'TRACKING', 'ON', 'REDIRECT', id, 'OPTIN')))) return false;
  return (await unlessDenied(subscriber.call('SUBSCRIBE', FLUSH_CHANNEL))) !== undefined;
}
