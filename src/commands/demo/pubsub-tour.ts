import { Exit } from '../../invocation/exit-status.js';
import type { Invocation } from '../../invocation/invocation.js';
import type { Tuple } from '../../model/tuple/tuple.js';
import { counted } from '../../support/wording.js';
import type { Database } from '../../swss/databases.js';
import { PubSub, type PubSubMessage, type Subscription } from '../../swss/pubsub/pubsub.js';
import { ProducerStateTable } from '../../swss/tables/producer-state-table.js';
import { SubscriberStateTable } from '../../swss/tables/subscriber-state-table.js';
import { Table } from '../../swss/tables/table.js';
import { takeStagedRows } from './consumer.js';
import { Presenter } from './presenter.js';

const CHANNEL = 'news.it';
const ROUTES = 'ROUTE_TABLE';

/** A real subscriber. Nothing here waits on a clock: a message is awaited, and its absence is proved by unsubscribing. */
class Listener {
  readonly name: string;
  #subscription: Subscription | undefined;
  #messages: AsyncIterator<PubSubMessage> | undefined;

  constructor(name: string) {
    this.name = name;
  }

  async subscribe(pubsub: PubSub, channel: string, pattern = false): Promise<void> {
    this.#subscription = await pubsub.subscribe(channel, { pattern });
    this.#messages = this.#subscription[Symbol.asyncIterator]();
  }

  async unsubscribe(): Promise<void> {
    await this.#subscription?.close();
  }

  /** The next message. After unsubscribing, one that was already on its way, if any. */
  async take(): Promise<PubSubMessage | undefined> {
    const next = await this.#messages?.next();
    return next?.done ? undefined : next?.value;
  }
}

/** Everything that is shown is what the server really answered. */
class PubsubTour {
  readonly #presenter: Presenter;
  readonly #database: Database;
  readonly #pubsub: PubSub;

  constructor(presenter: Presenter, database: Database) {
    this.#presenter = presenter;
    this.#database = database;
    this.#pubsub = new PubSub(database);
  }

  async #show(name: string, command: string): Promise<void> {
    await this.#presenter.beat();
    await this.#presenter.write(`  ${this.#presenter.style.source(name)(`${name}>`)} ${command}\n`);
  }

  #result(label: string, text: string): Promise<void> {
    return this.#presenter.write(`      ${this.#presenter.style.quiet(label.padEnd(20))}${text}\n`);
  }

  async #showChannels(): Promise<void> {
    const channels = await this.#pubsub.channels('news.*');
    const entries = channels.map(
      ({ channel, subscribers }) => `${channel}: ${counted(subscribers, 'subscriber')}`,
    );
    await this.#result('channel dictionary', `{${entries.join(', ')}}`);
  }

  async #change(listener: Listener, command: 'SUBSCRIBE' | 'UNSUBSCRIBE'): Promise<void> {
    await this.#show(listener.name, `${command} ${CHANNEL}`);
    await (command === 'SUBSCRIBE' ? listener.subscribe(this.#pubsub, CHANNEL) : listener.unsubscribe());
    await this.#showChannels();
  }

  async #showInbox(listener: Listener): Promise<void> {
    const { added, removed } = this.#presenter.style;
    const received = await listener.take();
    await this.#result(`${listener.name} receives`, received ? added(received.message) : removed('nothing'));
  }

  async #publish(message: string, listeners: readonly Listener[]): Promise<void> {
    await this.#show('C', `PUBLISH ${CHANNEL} ${message}`);
    await this.#result('receivers', String(await this.#pubsub.publish(CHANNEL, message)));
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
    await this.#presenter.heading('1. Pub/sub: a publisher sends, and those present receive');
    const [a, b] = [new Listener('A'), new Listener('B')];
    await this.#showChannels();
    await this.#change(a, 'SUBSCRIBE');
    await this.#change(b, 'SUBSCRIBE');
    await this.#publish('hello', [a, b]);
    await this.#change(b, 'UNSUBSCRIBE');
    await this.#publish('again', [a, b]);
    await this.#change(a, 'UNSUBSCRIBE');
  }

  async keyspaceEvents(): Promise<void> {
    await this.#presenter.heading('2. Keyspace events: the writer only writes, and Redis publishes');
    await this.#presenter.say(
      'An event names the key and the command, but no value. SubscriberStateTable reads the row to make a tuple.',
    );
    const raw = new Listener('D');
    const pattern = `__keyspace@${this.#database.id}__:VLAN|*`;
    await this.#show(raw.name, `PSUBSCRIBE ${pattern}`);
    await raw.subscribe(this.#pubsub, pattern, true);
    const vlans = new Table(this.#database, 'VLAN');
    const table = new SubscriberStateTable(this.#database, 'VLAN');
    await table.ready();
    for (const [command, write] of [
      ['HSET VLAN|Vlan10 vlanid 10', () => vlans.set('Vlan10', { vlanid: 10 })],
      ['DEL VLAN|Vlan10', () => vlans.del('Vlan10')],
    ] as const) {
      await this.#show('C', command);
      await write();
      const event = await raw.take();
      await this.#result('raw event', `${event?.channel} ${event?.message}`);
      await this.#showTuples('decoded tuple', await table.pops());
    }
    table.close();
  }

  async #showStaging(database: Database, key: string): Promise<void> {
    const [{ pending = 0 }] = await new Table(database, ROUTES).counts();
    await this.#result('keys waiting', String(pending));
    for (const [label, table] of [
      ['staged row', `_${ROUTES}`],
      ['real row', ROUTES],
    ]) {
      const fields = await new Table(database, table).get(key);
      await this.#result(label, fields ? `${table}:${key} ${JSON.stringify(fields)}` : 'none');
    }
  }

  async producerAndConsumer(): Promise<void> {
    await this.#presenter.heading('3. Producer and consumer: stage the row, then ring');
    await this.#presenter.say(
      'This is how routes and ports reach orchagent. The row waits in Redis, and the message is only a doorbell.',
    );
    const database = await this.#presenter.database('APPL_DB');
    const [key, nexthop, doorbell] = ['203.0.113.0/24', '192.0.2.1', `${ROUTES}_CHANNEL@${database.id}`];
    const consumer = new Listener('E');
    await this.#show(consumer.name, `SUBSCRIBE ${doorbell}`);
    await consumer.subscribe(this.#pubsub, doorbell);
    await this.#show('C', `SADD ${ROUTES}_KEY_SET ${key}`);
    await this.#show('C', `HSET _${ROUTES}:${key} nexthop ${nexthop}`);
    await this.#show('C', `PUBLISH ${doorbell} G`);
    await new ProducerStateTable(database, ROUTES).set(key, { nexthop });
    await this.#showInbox(consumer);
    await this.#showStaging(database, key);
    await this.#show(consumer.name, `SPOP ${ROUTES}_KEY_SET, and move each staged row into the table`);
    await takeStagedRows(this.#presenter.socket, database.ref, ROUTES);
    await this.#showStaging(database, key);
  }

  async lateSubscriber(): Promise<void> {
    await this.#presenter.heading('4. A late subscriber');
    await this.#publish('too-early', []);
    await this.#show('C', 'HSET VLAN|Vlan20 vlanid 20');
    await new Table(this.#database, 'VLAN').set('Vlan20', { vlanid: 20 });
    const late = new Listener('F');
    await this.#change(late, 'SUBSCRIBE');
    await this.#change(late, 'UNSUBSCRIBE');
    await this.#showInbox(late);
    await this.#showTuples('a new table gives', await new SubscriberStateTable(this.#database, 'VLAN').pops());
    await this.#presenter.say('Pub/sub has lost the message. The table still has the row.');
  }
}

export async function pubsubTour(call: Invocation): Promise<number> {
  const presenter = await Presenter.open(call);
  const database = await presenter.database('CONFIG_DB');
  const tour = new PubsubTour(presenter, database);
  await presenter.say('Each letter is a real client of a private Redis.');
  await tour.channels();
  await tour.keyspaceEvents();
  await tour.producerAndConsumer();
  await tour.lateSubscriber();
  return Exit.done;
}
