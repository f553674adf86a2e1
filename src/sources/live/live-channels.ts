import type { Catalog } from '../../model/catalog.js';
import { isFault, reworded } from '../../support/errors.js';
import type { ChannelCount, Channels, MessageFeed, SubscriptionOptions } from '../../swss/pubsub/channels.js';
import { MessageStream } from './message-stream.js';
import { listChannels } from './redis/channels.js';
import { Connection } from './redis/connection.js';
import type { Instance } from './redis/instance.js';

/** Channels belong to the server, so no database is selected. */
export class LiveChannels implements Channels {
  readonly catalog: Catalog;
  readonly #instance: Instance;
  readonly #signal: AbortSignal | undefined;
  #connection: Connection | undefined;

  constructor(instance: Instance, catalog: Catalog, signal: AbortSignal | undefined) {
    this.catalog = catalog;
    this.#instance = instance;
    this.#signal = signal;
  }

  async #connect(): Promise<Connection> {
    if (this.#connection?.isOpen) return this.#connection;
    const opened = await Connection.open(this.#instance, 'client', this.#signal);
    // Two calls may have connected at once.
    if (this.#connection?.isOpen) opened.close();
    else this.#connection = opened;
    return this.#connection;
  }

  async list(glob: string): Promise<ChannelCount[]> {
    return listChannels(await this.#connect(), glob);
  }

  async publish(channel: string, message: string): Promise<number> {
    return (await this.#connect()).call<number>('PUBLISH', channel, message).catch((error: unknown) => {
      const outcome = isFault(error, 'lost')
        ? 'the outcome is unknown, and the message was not sent again'
        : 'nothing was published';
      throw reworded(error, (reason) => `${reason}; ${outcome}`);
    });
  }

  subscribe(options: SubscriptionOptions): MessageFeed {
    return new MessageStream(this.#instance, options);
  }

  disconnect(): void {
    this.#connection?.close();
  }
}
