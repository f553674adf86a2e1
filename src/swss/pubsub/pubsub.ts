import { changeOf } from '../../model/change.js';
import { type Decoded, decodeMessage, isKeyspaceChannel, type Message } from '../../model/message.js';
import { hasOids } from '../../model/oid.js';
import { onAbort } from '../../support/async.js';
import { InputError } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import type { Databases } from '../databases.js';
import { FollowingNamer } from '../names/following-namer.js';
import type { ServerStore } from '../source.js';
import type { ChannelCount, MessageFeed } from './channels.js';

/** A message as the library hands it out. */
export interface PubSubMessage extends Message {
  /** What it means to SONiC, if anything. A notification's `fields` are name, value, name, value. */
  readonly decoded: Decoded | undefined;
}

export interface SubscribeOptions {
  /** Take the channels as globs. */
  readonly pattern?: boolean;
  /** Unsubscribes. */
  readonly signal?: AbortSignal;
}

/** The messages of some channels. It reconnects by itself, but messages sent meanwhile are lost. */
export class Subscription implements AsyncIterable<PubSubMessage> {
  /** @internal */
  readonly feed: MessageFeed;
  /** @internal */
  readonly decode: (message: Message) => Decoded | undefined;
  readonly #forgetCloser: () => void;

  /** @internal */
  constructor(databases: Databases, feed: MessageFeed, decode: (message: Message) => Decoded | undefined) {
    this.feed = feed;
    this.decode = decode;
    this.#forgetCloser = databases.beforeClose(() => this.close());
  }

  /** Leaving the loop unsubscribes. */
  async *[Symbol.asyncIterator](): AsyncGenerator<PubSubMessage> {
    try {
      for (let messages; (messages = await this.feed.next()); )
        for (const message of messages) yield { ...message, decoded: this.decode(message) };
    } finally {
      await this.close();
    }
  }

  /** Unsubscribes. Messages that were already on their way can still be read. */
  close(): Promise<void> {
    this.#forgetCloser();
    return this.feed.close();
  }
}

/** Redis pub/sub on the server of a database. */
export class PubSub {
  readonly #databases: Databases;

  #namer: FollowingNamer | undefined;

  constructor(databases: Databases) {
    this.#databases = databases;
  }

  async #server(): Promise<ServerStore> {
    return this.#databases.onlyServer('pub/sub');
  }

  /** The channels that have a subscriber, in natural order. */
  async channels(glob = '*'): Promise<ChannelCount[]> {
    this.#databases.checkOpen();
    return this.#databases.order.read(async () => (await this.#server()).channels.list(glob));
  }

  /** For each message, the names of its OIDs. */
  async namesIn(messages: readonly Message[]): Promise<(ReadonlyMap<string, string> | undefined)[]> {
    const store = await this.#server();
    const changes = messages.map(({ channel, message }) =>
      changeOf(store.ref, '', [channel, message], undefined, undefined, 'event'),
    );
    await (this.#namer ??= new FollowingNamer(this.#databases, () => {})).annotate(
      store,
      changes.filter(hasOids),
    );
    return changes.map(({ names }) => names);
  }

  /** Gives the number of receivers. A keyspace channel needs `force`, because SONiC's daemons trust it. */
  async publish(channel: string, message: string, { force = false } = {}): Promise<number> {
    this.#databases.checkOpen();
    if (isKeyspaceChannel(channel) && !force) {
      throw new InputError(
        `SONiC's daemons take a message on this channel for a real change; write the row instead, or add ${option('force')}`,
      );
    }
    return this.#databases.order.write(async () => (await this.#server()).channels.publish(channel, message));
  }

  /** Resolves once subscribed, or once `signal` is aborted. */
  async subscribe(
    channels: string | readonly string[],
    { pattern = false, signal }: SubscribeOptions = {},
  ): Promise<Subscription> {
    this.#databases.checkOpen();
    const server = await this.#server();
    const { catalog } = server.channels;
    const feed = server.channels.subscribe({
      names: [channels].flat(),
      asPatterns: pattern,
      notice: this.#databases.notice,
    });
    const subscription = new Subscription(this.#databases, feed, (message) => decodeMessage(message, catalog));
    if (signal) onAbort(signal, () => void subscription.close());
    await feed.subscribed();
    return subscription;
  }
}
