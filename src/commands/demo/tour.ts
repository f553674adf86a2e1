import { once } from 'node:events';
import { isMarker } from '../../model/change.js';
import { Selector } from '../../model/selector.js';
import { shellWord } from '../../model/wording.js';
import type { Database } from '../../swss/database.js';
import { Table } from '../../swss/table.js';
import { ChangeStream } from '../../swss/watch/change-stream.js';
import { Exit, type Invocation } from '../shared/context.js';
import type { GlobalOptions } from '../shared/options.js';
import { openReport } from '../shared/reporting.js';
import { InitialOrder } from '../watch/initial-order.js';
import { SAMPLE_SWITCH } from './sample-switch.js';
import { Stage } from './stage.js';
import type { DemoOptions } from './verb.js';

type Call = Invocation<GlobalOptions & DemoOptions>;

export async function tour(call: Call): Promise<number> {
  const stage = await Stage.open(call);
  for (const [name, tables] of Object.entries(SAMPLE_SWITCH)) {
    const database = await stage.database(name);
    for (const [table, rows] of Object.entries(tables)) {
      for (const [key, fields] of Object.entries(rows)) await new Table(database, table).set(key, fields);
    }
    await database.close();
  }
  return call.options.serve ? serve(call, stage) : guide(call, stage);
}

async function serve({ executable, messages, signal }: Call, stage: Stage): Promise<number> {
  const command = `${shellWord(executable)} -s ${shellWord(stage.socket)}`;
  await stage.write(
    `A pretend switch is running. In a second terminal, paste:\n\n  ${command} watch\n\n` +
      `Then change something from a third:\n\n  ${command} set PORT Ethernet0 mtu=1500\n\n`,
  );
  messages.note('Ctrl-C stops the server and removes it');
  if (!signal.aborted) await once(signal, 'abort');
  return Exit.done;
}

async function guide(call: Call, stage: Stage): Promise<number> {
  await stage.say('A private Redis now holds the CONFIG_DB of a small made-up switch.');
  await stage.heading('1. What is there');
  await stage.run(['tables'], 'table');
  await stage.run(['dump', 'PORT'], 'table');
  await stage.heading('2. Watch the rows, then every change');
  await showWatch(call, stage, await stage.database('CONFIG_DB'));
  await stage.heading('3. In a pipe, rows and changes are JSON lines');
  await stage.run(['dump', 'VLAN', 'Vlan10'], 'jsonl');
  await stage.heading('Next');
  await stage.say(
    "The server is now removed. 'swssctl demo --serve' keeps one up for you to try, and 'swssctl pubsub demo' shows how the events work.",
  );
  return Exit.done;
}

async function showWatch(call: Call, stage: Stage, database: Database): Promise<void> {
  await stage.showCommand(['watch', 'PORT,VLAN']);
  const report = await openReport(call, 'pretty', {});
  const selector = Selector.ofTables(['PORT', 'VLAN'], database.separator);
  const stream = new ChangeStream([{ host: undefined, resolve: async () => [{ database, selector }] }], {
    initial: true,
    unchanged: false,
    raw: false,
    notifications: 'require',
    notice: call.messages.note,
  });
  call.defer(() => stream.close());
  const order = new InitialOrder();
  const showNext = async (): Promise<boolean> => {
    const items = order.add((await stream.next()) ?? []);
    await report.add(items.filter((item) => !isMarker(item)));
    return items.some(isMarker);
  };
  while (!(await showNext()));

  const [ports, vlans] = [new Table(database, 'PORT'), new Table(database, 'VLAN')];
  const steps: [string[], () => Promise<void>][] = [
    [['set', 'PORT', 'Ethernet0', 'mtu=1500'], () => ports.set('Ethernet0', { mtu: 1500 })],
    [
      ['set', 'VLAN', 'Vlan10', 'dhcp_servers@=198.51.100.2'],
      () => vlans.set('Vlan10', { dhcp_servers: ['198.51.100.2'] }),
    ],
    [['set', 'VLAN', 'Vlan30', 'vlanid=30'], () => vlans.set('Vlan30', { vlanid: 30 })],
    [['del', 'VLAN', 'Vlan20'], () => vlans.del('Vlan20')],
  ];
  for (const [args, write] of steps) {
    await stage.showCommand(args, '   # in another terminal');
    await write();
    await showNext();
  }
  stream.close();
}
