import { counted } from '../../model/wording.js';
import { listChannels } from '../../redis/channels.js';
import type { Connection } from '../../redis/connection.js';
import { catchUp, openSubscriber } from '../../redis/subscription.js';
import type { Database } from '../../swss/database.js';
import { SubscriberStateTable } from '../../swss/subscriber-state-table.js';
import type { Tuple } from '../../swss/tuple.js';
import { Exit, type Invocation } from '../shared/context.js';
import type { GlobalOptions } from '../shared/options.js';
import { Stage } from './stage.js';

const CHANNEL = 'news.it';

/** A real subscriber, which remembers what it has received. */
class Listener {
  readonly name: string;
  readonly connection: Connection;
  readonly #inbox: [channel: string, message: string][] = [];

  constructor(name: string, connection: Connection) {
    this.name = name;
    this.connection = connection;
    connection.onMessage((channel, message) => this.#inbox.push([String(channel), String(message)]));
  }

  async take(): Promise<[channel: string, message: string][]> {
    await catchUp(this.connection);
    return this.#inbox.splice(0);
  }
}

/** Everything that is shown is what the server really answered. */
class PubsubTour {
  readonly #call: Invocation<GlobalOptions>;
  readonly #stage: Stage;
  readonly #database: Database;
  readonly #writer: Connection;

  constructor(call: Invocation<GlobalOptions>, stage: Stage, database: Database, writer: Connection) {
    this.#call = call;
    this.#stage = stage;
    this.#database = database;
    this.#writer = writer;
  }

  async #listener(name: string): Promise<Listener> {
    const connection = await openSubscriber(this.#database.instance);
    this.#call.defer(() => connection.close());
    return new Listener(name, connection);
  }

  async #send(name: string, connection: Connection, command: string, ...args: string[]): Promise<unknown> {
    await this.#stage.beat();
    await this.#stage.write(`  ${this.#stage.style.source(name)(`${name}>`)} ${command} ${args.join(' ')}\n`);
    return connection.call(command, ...args);
  }

  #result(label: string, text: string): Promise<void> {
    return this.#stage.write(`      ${this.#stage.style.quiet(label.padEnd(20))}${text}\n`);
  }

  async #showChannels(): Promise<void> {
    const channels = await listChannels(this.#writer, 'news.*');
    const entries = channels.map(
      ({ channel, subscribers }) => `${channel}: ${counted(subscribers, 'subscriber')}`,
    );
    await this.#result('channel dictionary', `{${entries.join(', ')}}`);
  }

  async #change(listener: Listener, command: 'SUBSCRIBE' | 'UNSUBSCRIBE'): Promise<void> {
    await this.#send(listener.name, listener.connection, command, CHANNEL);
    await this.#showChannels();
  }

  async #showInbox(listener: Listener): Promise<void> {
    const received = (await listener.take()).map(([, message]) => this.#stage.style.added(message));
    await this.#result(
      `${listener.name} receives`,
      received.join(', ') || this.#stage.style.removed('nothing'),
    );
  }

  async #publish(message: string, listeners: readonly Listener[]): Promise<void> {
    await this.#result('receivers', String(await this.#send('C', this.#writer, 'PUBLISH', CHANNEL, message)));
    for (const listener of listeners) await this.#showInbox(listener);
    await this.#showChannels();
  }

  #showTuples(label: string, tuples: readonly Tuple[]): Promise<void> {
    return this.#result(
      label,
      tuples.map(({ key, op, fields }) => `(${key}, ${op}, ${JSON.stringify(fields)})`).join(' '),
    );
  }

  async channels(): Promise<void> {
    await this.#stage.heading('1. Pub/sub: a publisher sends, and those present receive');
    const [a, b] = [await this.#listener('A'), await this.#listener('B')];
    await this.#showChannels();
    await this.#change(a, 'SUBSCRIBE');
    await this.#change(b, 'SUBSCRIBE');
    await this.#publish('hello', [a, b]);
    await this.#change(b, 'UNSUBSCRIBE');
    await this.#publish('again', [a, b]);
    await this.#change(a, 'UNSUBSCRIBE');
  }

  async keyspaceEvents(): Promise<void> {
    await this.#stage.heading('2. Keyspace events: the writer only writes, and Redis publishes');
    await this.#stage.say(
      'An event names the key and the command, but no value. SubscriberStateTable reads the row to make a tuple.',
    );
    const raw = await this.#listener('D');
    await this.#send(raw.name, raw.connection, 'PSUBSCRIBE', `__keyspace@${this.#database.id}__:VLAN|*`);
    const table = new SubscriberStateTable(this.#database, 'VLAN');
    await table.ready();
    for (const [command, ...args] of [
      ['HSET', 'VLAN|Vlan10', 'vlanid', '10'],
      ['DEL', 'VLAN|Vlan10'],
    ]) {
      await this.#send('C', this.#writer, command, ...args);
      for (const [channel, event] of await raw.take()) await this.#result('raw event', `${channel} ${event}`);
      await this.#showTuples('decoded tuple', await table.pops());
    }
    table.close();
  }

  async lateSubscriber(): Promise<void> {
    await this.#stage.heading('3. A late subscriber');
    await this.#publish('too-early', []);
    await this.#send('C', this.#writer, 'HSET', 'VLAN|Vlan20', 'vlanid', '20');
    const late = await this.#listener('E');
    await this.#change(late, 'SUBSCRIBE');
    await this.#showInbox(late);
    await this.#showTuples('a new table gives', await new SubscriberStateTable(this.#database, 'VLAN').pops());
    await this.#stage.say('Pub/sub has lost the message. The table still has the row.');
  }
}

export async function pubsubTour(call: Invocation<GlobalOptions>): Promise<number> {
  const stage = await Stage.open(call);
  const database = await stage.database('CONFIG_DB');
  const tour = new PubsubTour(call, stage, database, (await database.keyspace()).connection);
  await stage.say('Each letter is a real client of a private Redis.');
  await tour.channels();
  await tour.keyspaceEvents();
  await tour.lateSubscriber();
  return Exit.done;
}
