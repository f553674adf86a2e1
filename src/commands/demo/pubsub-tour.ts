import { Exit } from '../../invocation/exit-status.js';
import type { Invocation } from '../../invocation/invocation.js';
import type { Tuple } from '../../model/tuple/tuple.js';
import { inBackground } from '../../support/async.js';
import { ConditionVariable } from '../../support/condition-variable.js';
import { counted } from '../../support/wording.js';
import type { Database } from '../../swss/databases.js';
import { PubSub, type PubSubMessage, type Subscription } from '../../swss/pubsub.js';
import { SubscriberStateTable } from '../../swss/subscriber-state-table.js';
import { Table } from '../../swss/table.js';
import { Theatre } from './stage.js';

const CHANNEL = 'news.it';

/** A real subscriber, which remembers what it has received. */
class Listener {
  readonly name: string;
  readonly #inbox: PubSubMessage[] = [];
  readonly #arrived = new ConditionVariable();
  #subscription: Subscription | undefined;

  constructor(name: string) {
    this.name = name;
  }

  async subscribe(pubsub: PubSub, channel: string, pattern = false): Promise<void> {
    const subscription = (this.#subscription = await pubsub.subscribe(channel, { pattern }));
    void inBackground(this.#listen(subscription));
  }

  async #listen(subscription: Subscription): Promise<void> {
    for await (const message of subscription) {
      this.#inbox.push(message);
      this.#arrived.notifyAll();
    }
  }

  async unsubscribe(): Promise<void> {
    await this.#subscription?.close();
  }

  /** Waits briefly for a message, which on a private socket is ample. */
  async take(): Promise<PubSubMessage[]> {
    await this.#arrived.within(this.#subscription ? 300 : 0, () => this.#inbox.length > 0);
    return this.#inbox.splice(0);
  }
}

/** Everything that is shown is what the server really answered. */
class PubsubTour {
  readonly #stage: Theatre;
  readonly #database: Database;
  readonly #pubsub: PubSub;

  constructor(stage: Theatre, database: Database) {
    this.#stage = stage;
    this.#database = database;
    this.#pubsub = new PubSub(database);
  }

  async #show(name: string, command: string): Promise<void> {
    await this.#stage.beat();
    await this.#stage.write(`  ${this.#stage.style.source(name)(`${name}>`)} ${command}\n`);
  }

  #result(label: string, text: string): Promise<void> {
    return this.#stage.write(`      ${this.#stage.style.quiet(label.padEnd(20))}${text}\n`);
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
    const received = (await listener.take()).map(({ message }) => this.#stage.style.added(message));
    await this.#result(
      `${listener.name} receives`,
      received.join(', ') || this.#stage.style.removed('nothing'),
    );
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
    await this.#stage.heading('1. Pub/sub: a publisher sends, and those present receive');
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
    await this.#stage.heading('2. Keyspace events: the writer only writes, and Redis publishes');
    await this.#stage.say(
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
      for (const { channel, message } of await raw.take())
        await this.#result('raw event', `${channel} ${message}`);
      await this.#showTuples('decoded tuple', await table.pops());
    }
    table.close();
  }

  async lateSubscriber(): Promise<void> {
    await this.#stage.heading('3. A late subscriber');
    await this.#publish('too-early', []);
    await this.#show('C', 'HSET VLAN|Vlan20 vlanid 20');
    await new Table(this.#database, 'VLAN').set('Vlan20', { vlanid: 20 });
    const late = new Listener('E');
    await this.#change(late, 'SUBSCRIBE');
    await this.#showInbox(late);
    await this.#showTuples('a new table gives', await new SubscriberStateTable(this.#database, 'VLAN').pops());
    await this.#stage.say('Pub/sub has lost the message. The table still has the row.');
  }
}

export async function pubsubTour(call: Invocation): Promise<number> {
  const stage = await Theatre.open(call);
  const database = await stage.database('CONFIG_DB');
  const tour = new PubsubTour(stage, database);
  await stage.say('Each letter is a real client of a private Redis.');
  await tour.channels();
  await tour.keyspaceEvents();
  await tour.lateSubscriber();
  return Exit.done;
}
