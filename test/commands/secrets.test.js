import test from 'ava';
import { failsWith, fileWith, onTerminal, run, start, watching } from '../support/cli.js';
import { serverFor, until } from '../support/server.js';

const ROWS = {
  'TACPLUS|global': { passkey: 'hunter2', timeout: '5' },
  'SNMP_COMMUNITY|hunter3': { TYPE: 'RO' },
  'SNMP_COMMUNITY|hunter4': { TYPE: 'RW' },
  'SNMP_USER|u': { SNMP_USER_AUTH_PASSWORD: 'hunter5', SNMP_USER_ENCRYPTION_PASSWORD: 'hunter6' },
  'MACSEC_PROFILE|p': { primary_cak: 'hunter7', fallback_cak: 'hunter8' },
  'MACSEC_EGRESS_SA_TABLE|a': { sak: 'hunter9', auth_key: 'hunter10', salt: 'hunter11' },
  'NTP_KEY|1': { type: 'md5', value: 'hunter12' },
  'LDAP|global': { bind_password: 'hunter13' },
  'OTHER|k': { value: 'plain', salt: 'plain' },
};
const secretsIn = (text) => text.match(/hunter\d+/g)?.length ?? 0;

test('human formats mask, and machine formats are exact, unless told otherwise', async (t) => {
  const server = await serverFor(t, ROWS);
  for (const format of ['table', 'pretty', 'jsonl', 'tsv', 'config', 'redis-dump']) {
    const forPeople = ['table', 'pretty'].includes(format);
    const [usual, other] = await Promise.all(
      [[], [forPeople ? '--show-secrets' : '--redact']].map((flag) =>
        run(t, server, ['dump', '-o', format, ...flag]),
      ),
    );
    t.deepEqual(
      [usual, other].map(({ stdout }) => secretsIn(stdout)),
      forPeople ? [0, 12] : [12, 0],
      format,
    );
    t.is(usual.stdout.match(/plain/g).length, 2);
  }
});

test('a masked secret still shows that it changed', async (t) => {
  const server = await serverFor(t, ROWS);
  const watch = await watching(t, server, ['TACPLUS', '-o', 'pretty']);
  await server.db().hset('TACPLUS|global', 'passkey', 'hunter99');
  await watch.sees('passkey **** -> **** (changed)');
  t.is(secretsIn(watch.stdout), 0);
});

test('no other command shows a secret on a terminal', async (t) => {
  const server = await serverFor(t, ROWS);
  const script = `swssctl diff ${fileWith(t, '{}')}; swssctl wait TACPLUS --for passkey=x --timeout 0; swssctl wait SNMP_COMMUNITY --for gone --timeout 0;
    swssctl dump TACPLUS --value passkey; swssctl dump SNMP_COMMUNITY Hunter3; swssctl del SNMP_COMMUNITY --all --dry-run; swssctl set TACPLUS global timeout=1 --replace`;
  const { screen } = await onTerminal(t, server, script).done;
  t.regex(screen, /-passkey=\*{4}/);
  t.is(secretsIn(screen), 0);

  const subscriber = start(t, server, ['pubsub', 'subscribe', '-p', '__key*', '-o', 'pretty', '--count', '2']);
  await until(() => server.db().call('PUBSUB', 'NUMPAT'));
  await server.db().del('SNMP_COMMUNITY|hunter3');
  t.is(secretsIn((await subscriber.done).stdout), 0);
});

test("load refuses masks, a techsupport bundle's too, but not stars in other fields", async (t) => {
  const [source, target] = [await serverFor(t, ROWS), await serverFor(t)];
  const inputs = [
    '{"TACPLUS":{"global":{"passkey":"****"}}}',
    '{"SNMP_COMMUNITY|****":{"type":"hash","value":{"TYPE":"RO"}}}',
  ];
  for (const format of ['jsonl', 'config', 'redis-dump'])
    inputs.push((await run(t, source, ['dump', '--redact', '-o', format])).stdout);
  for (const input of inputs)
    failsWith(t, await run(t, target, ['load', '-'], { input }), 2, /line \d+: .* is masked/);
  t.is(await target.db().dbsize(), 0);
  t.is((await run(t, target, ['load', '-'], { input: '{"BANNER":{"global":{"motd":"****"}}}' })).status, 0);
});
