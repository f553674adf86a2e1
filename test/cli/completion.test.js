import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { folderFor, onTerminal, run } from '../support/cli.js';
import { serverFor } from '../support/server.js';
import { which } from '../support/sshd.js';

const ROWS = {
  'PORT|Ethernet0': { mtu: '1111' },
  'VLAN_MEMBER|Vlan10|Ethernet0': { mtu: '2222' },
  'ODD|fc00::1 $(x) "y"': { mtu: '3333' },
  'SNMP_COMMUNITY|secret': { TYPE: 'RO' },
};

test('candidates come from the command definitions and the live database', async (t) => {
  const server = await serverFor(t, ROWS);
  for (const [line, expected] of [
    ['wa', ['wait', 'watch']],
    ['pubsub pu', ['publish']],
    ['watch --de', ['--debounce']],
    ['dump -o t', ['table', 'tsv']],
    ['-d config,sta', ['config,state']],
    ['dump PORT,V', ['PORT,VLAN_MEMBER']],
    ["del VLAN_MEMBER 'Vlan10|", ['Vlan10|Ethernet0']],
    ['-d state dump P', []],
    ['dump SNMP_COMMUNITY ', []],
    ['dump PORT Ethernet0 --value ', ['mtu']],
    ['watch PORT --where m', ['mtu']],
    ['wait PORT|Ethernet0 --for ', ['mtu']],
    ['dump --exclude PORT,V', ['PORT,VLAN_MEMBER']],
    ['dump --match P', ['PORT|Ethernet0']],
    ['dump --match SNMP', []],
    ['dump --from - ', []],
    ['dump --fr', ['--from']],
    ['dump -o k', ['keys']],
  ]) {
    t.deepEqual(
      (await run(t, server, ['__complete', 'zsh', `swssctl ${line}`])).lines,
      ['words'].concat(expected),
      line,
    );
  }
  for (const line of ['swssctl load ', 'swssctl dump --from '])
    t.deepEqual((await run(t, server, ['__complete', 'zsh', line])).lines, ['files']);
});

test('a frozen server gives no candidates and no error', async (t) => {
  const server = await serverFor(t, ROWS);
  const answer = async () => {
    const { lines, stderr, status } = await run(t, server, ['__complete', 'zsh', 'swssctl dump P']);
    return { lines, stderr, status };
  };
  t.deepEqual(await answer(), { lines: ['words', 'PORT'], stderr: '', status: 0 });
  server.freeze();
  t.deepEqual(await answer(), { lines: ['words'], stderr: '', status: 0 });
});

const SHELLS = {
  bash: ['bash --norc -i', 'PS1=next:; source <(swssctl completion bash)'],
  zsh: ['zsh -f -i', 'PS1=next:; autoload -U compinit; compinit -u -D; source <(swssctl completion zsh)'],
  fish: [
    'fish --no-config -i',
    'function fish_prompt; echo next:; end; set fish_autosuggestion_enabled 0; swssctl completion fish | source',
  ],
};

for (const [name, [command, setUp]] of Object.entries(SHELLS)) {
  // CI installs every shell, so there a missing one is a failure.
  (which(name) || process.env.CI ? test : test.skip)(
    `Tab completes and quotes in a real ${name}`,
    async (t) => {
      const cwd = folderFor(t);
      writeFileSync(join(cwd, 'saved.json'), '{"T":{"k":{"mtu":"4444"}}}');
      const terminal = onTerminal(t, await serverFor(t, ROWS), `exec ${command}`, { cwd, env: { HOME: cwd } });
      terminal.type(`${setUp}; echo rea''dy\n`);
      const promptAfter = (text) => terminal.until(({ stdout }) => stdout.split(text)[1]?.includes('next:'));
      await promptAfter('ready');
      for (const [typed, result] of [
        ['swssctl du\tPO\tEth\t--val\tm\t\n', '1111'],
        ['swssctl dump VL\tVl\t--value mtu\n', '2222'],
        ['swssctl dump ODD fc00::\t--value mtu\n', '3333'],
        ['swssctl load --dry-run sav\t\n', '4444'],
      ]) {
        terminal.type(typed);
        await promptAfter(result);
      }
      terminal.type('exit\n');
      t.is((await terminal.done).status, 0);
    },
  );
}
