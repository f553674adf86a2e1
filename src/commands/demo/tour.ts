import { once } from 'node:events';
import { Exit } from '../../invocation/exit-status.js';
import type { Invocation } from '../../invocation/invocation.js';
import { shellWord } from '../../support/wording.js';
import { sampleTuples } from './sample-switch.js';
import { Presenter } from './presenter.js';
import { runShell } from './shell.js';

const SUGGESTIONS = [
  'swssctl dump PORT',
  "swssctl watch --during 'swssctl set PORT Ethernet8 admin_status=up'",
  'swssctl -d counters dump COUNTERS Ethernet12',
  'swssctl pubsub demo',
];

export async function tour(call: Invocation, flags: { serve?: true; shell?: true }): Promise<number> {
  const presenter = await Presenter.open(call);
  await presenter.load(sampleTuples());
  await (flags.serve ? serve : flags.shell ? offerShell : guide)(call, presenter);
  return Exit.done;
}

async function serve({ executable, notices, signal }: Invocation, presenter: Presenter): Promise<void> {
  const command = `${shellWord(executable)} -s ${shellWord(presenter.socket)}`;
  await presenter.write(
    `A pretend switch is running. In a second terminal, paste:\n\n  ${command} watch\n\n` +
      `Then change something from a third:\n\n  ${command} set PORT Ethernet0 mtu=1500\n\n`,
  );
  notices.note('Ctrl-C stops the server and removes it');
  if (!signal.aborted) await once(signal, 'abort');
}

async function offerShell(call: Invocation, presenter: Presenter): Promise<void> {
  if (call.isInteractive()) {
    await presenter.say('In this shell, swssctl points at a made-up switch, which exit removes. Try:');
    await presenter.write(`\n${SUGGESTIONS.map((line) => `  ${line}\n`).join('')}\n`);
  }
  await runShell(call, presenter.socket);
}

async function guide({ env, executable }: Invocation, presenter: Presenter): Promise<void> {
  await presenter.say('A private Redis now holds the databases of a small made-up switch.');
  await presenter.heading('1. What is configured');
  await presenter.run(['tables'], 'table');
  await presenter.run(['dump', 'PORT'], 'table');
  await presenter.heading('2. Watch the rows, then every change');
  await showWatch(presenter);
  await presenter.heading('3. The counters, and a route with its next hop in the ASIC');
  await presenter.run(['-d', 'counters', 'dump', 'COUNTERS', '--field', '*_OUT_DISCARDS'], 'table');
  await presenter.run(['-d', 'asic', 'dump', 'ASIC_STATE', '*_ROUTE_ENTRY:*', '*_NEXT_HOP:*'], 'table');
  await presenter.heading('4. In a pipe, rows and changes are JSON lines');
  await presenter.run(['dump', 'VLAN', 'Vlan10'], 'jsonl');
  await presenter.heading('Next');
  await presenter.say('This switch is now removed. For a shell in which swssctl points at a fresh one, paste:');
  // `npm start` may have fetched a redis-server that only it puts on PATH.
  const again =
    env.npm_package_name === 'swssctl' && env.npm_lifecycle_event === 'start'
      ? 'npm start --'
      : `${shellWord(executable)} demo`;
  await presenter.write(`\n  ${again} --shell\n`);
}

async function showWatch(presenter: Presenter): Promise<void> {
  const watch = await presenter.start(['watch', 'PORT,VLAN', '--ignore-field', 'alias,index,lanes'], 'pretty');
  await watch.printed();
  for (const args of [
    ['set', 'PORT', 'Ethernet0', 'mtu=1500'],
    ['set', 'VLAN', 'Vlan10', 'dhcp_servers@=198.51.100.2'],
    ['set', 'VLAN', 'Vlan30', 'vlanid=30'],
    ['del', 'VLAN', 'Vlan20'],
  ]) {
    await presenter.runElsewhere(args);
    await watch.printed();
  }
  await watch.stop();
}
