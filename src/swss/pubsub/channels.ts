import type { Catalog } from '../../model/catalog.js';
import type { Message } from '../../model/message.js';

export interface ChannelCount {
  readonly channel: string;
  /** Redis does not count those who subscribe by a pattern. */
  readonly subscribers: number;
}

export interface SubscriptionOptions {
  readonly names: readonly string[];
  readonly asPatterns: boolean;
  readonly notice: (text: string) => void;
}

/** The messages of some channels or patterns, across reconnections. */
export interface MessageFeed {
  /** False if the feed was closed first. */
  subscribed(): Promise<boolean>;
  /** The next messages, or undefined once the feed is closed and empty. */
  next(): Promise<Message[] | undefined>;
  /** Unsubscribes. Messages that were already on their way can still be read. */
  close(): Promise<void>;
}

/** The pub/sub side of the server behind a store. */
export interface Channels {
  /** The server's databases, which keyspace channels name by id. */
  readonly catalog: Catalog;
  list(glob: string): Promise<ChannelCount[]>;
  /** Gives the number of receivers. */
  publish(channel: string, message: string): Promise<number>;
  subscribe(options: SubscriptionOptions): MessageFeed;
}
