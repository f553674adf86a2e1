import { once } from 'node:events';
import { Exit } from '../../invocation/exit-status.js';
import type { Invocation } from '../../invocation/invocation.js';
import { shellWord } from '../../support/wording.js';
import { Table } from '../../swss/table.js';
import { SAMPLE_SWITCH } from './sample-switch.js';
import { Theatre } from './stage.js';

export async function tour(call: Invocation, serves: boolean): Promise<number> {
  const stage = await Theatre.open(call);
  for (const [name, tables] of Object.entries(SAMPLE_SWITCH)) {
    const database = await stage.database(name);
    for (const [table, rows] of Object.entries(tables)) {
      for (const [key, fields] of Object.entries(rows)) await new Table(database, table).set(key, fields);
    }
    await database.close();
  }
  return serves ? serve(call, stage) : guide(stage);
}

async function serve({ executable, notices, signal }: Invocation, stage: Theatre): Promise<number> {
  const command = `${shellWord(executable)} -s ${shellWord(stage.socket)}`;
  await stage.write(
    `A pretend switch is running. In a second terminal, paste:\n\n  ${command} watch\n\n` +
      `Then change something from a third:\n\n  ${command} set PORT Ethernet0 mtu=1500\n\n`,
  );
  notices.note('Ctrl-C stops the server and removes it');
  if (!signal.aborted) await once(signal, 'abort');
  return Exit.done;
}

async function guide(stage: Theatre): Promise<number> {
  await stage.say('A private Redis now holds the CONFIG_DB of a small made-up switch.');
  await stage.heading('1. What is there');
  await stage.run(['tables'], 'table');
  await stage.run(['dump', 'PORT'], 'table');
  await stage.heading('2. Watch the rows, then every change');
  await showWatch(stage);
  await stage.heading('3. In a pipe, rows and changes are JSON lines');
  await stage.run(['dump', 'VLAN', 'Vlan10'], 'jsonl');
  await stage.heading('Next');
  await stage.say(
    "The server is now removed. 'swssctl demo --serve' keeps one up for you to try, and 'swssctl pubsub demo' shows how the events work.",
  );
  return Exit.done;
}

async function showWatch(stage: Theatre): Promise<void> {
  const watch = await stage.start(['watch', 'PORT,VLAN'], 'pretty');
  await watch.printed();
  for (const args of [
    ['set', 'PORT', 'Ethernet0', 'mtu=1500'],
    ['set', 'VLAN', 'Vlan10', 'dhcp_servers@=198.51.100.2'],
    ['set', 'VLAN', 'Vlan30', 'vlanid=30'],
    ['del', 'VLAN', 'Vlan20'],
  ]) {
    await stage.runElsewhere(args);
    await watch.printed();
  }
  await watch.stop();
}
