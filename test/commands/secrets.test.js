import test from 'ava';
import { describeBug } from '../../dist/lib/cli/run.js';
import { Masker } from '../../dist/lib/model/secrets.js';
import { Notices } from '../../dist/lib/output/notices.js';
import { ASIC, change } from '../output/render.js';
import { failsWith, fileWith, onTerminal, run, start, watching } from '../support/cli.js';
import { seed, serverFor, until } from '../support/server.js';

const ROWS = {
  'TACPLUS|global': { passkey: 'hunter2', timeout: '5' },
  'SNMP_COMMUNITY|hunter3': { TYPE: 'RO' },
  'SNMP_COMMUNITY|hunter4': { TYPE: 'RW' },
  'SNMP_USER|u': { SNMP_USER_AUTH_PASSWORD: 'hunter5', SNMP_USER_ENCRYPTION_PASSWORD: 'hunter6' },
  'MACSEC_PROFILE|p': { primary_cak: 'hunter7', fallback_cak: 'hunter8' },
  'MACSEC_EGRESS_SA_TABLE|a': { sak: 'hunter9', auth_key: 'hunter10', salt: 'hunter11' },
  'NTP_KEY|1': { type: 'md5', value: 'hunter12' },
  'LDAP|global': { bind_password: 'hunter13' },
  'OSPFV2_INTERFACE|Ethernet0': {
    'authentication-key': 'hunter14',
    'authentication-md5-key': 'hunter15',
    'authentication-key-id': 'plain',
  },
  'SNMP_TRAP_CONFIG|v2TrapDest': { Community: 'hunter16' },
  'ASIC_STATE|SAI_OBJECT_TYPE_MACSEC_SA:oid:0x5c1': {
    SAI_MACSEC_SA_ATTR_SAK: 'hunter17',
    SAI_MACSEC_SA_ATTR_AUTH_KEY: 'hunter18',
    SAI_MACSEC_SA_ATTR_SALT: 'hunter19',
  },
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
      forPeople ? [0, 18] : [18, 0],
      format,
    );
    t.is(usual.stdout.match(/plain/g).length, 3);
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
});

test('staged rows, strings, raw fields and keys that are split elsewhere are masked', async (t) => {
  const server = await serverFor(t, ROWS);
  await seed(
    server,
    {
      '_SNMP_COMMUNITY:hunter20': { TYPE: 'RO' },
      '_NTP_KEY:1': { value: 'hunter21' },
      '_MACSEC_SA_TABLE:a': { salt: 'hunter22' },
    },
    0,
  );
  await server.db().set('SNMP_COMMUNITY|hunter23', '1');
  for (const args of [
    "-d appl dump '_*'",
    "-d appl dump '_SNMP*' -o keys",
    '--raw dump -o pretty',
    'dump SNMP_COMMUNITY hunter23',
    '--separator / dump',
    '--separator / tables',
    'dump TACPLUS --value timeout --value passkey',
    'watch --timeout 0',
  ]) {
    const screen = async (flag) =>
      (await onTerminal(t, server, `swssctl ${args} ${flag}`, { columns: 200 }).done).screen;
    const [masked, shown] = await Promise.all(['', '--show-secrets'].map(screen));
    t.is(secretsIn(masked), 0, masked);
    t.true(secretsIn(shown) > 0, shown);
  }
});

test('no message shows a secret, nor does the fragment that quotes it', async (t) => {
  const server = await serverFor(t, ROWS);
  await server.db().sadd('SNMP_COMMUNITY|hunter30', 'x');
  const load = (input) => [['load', fileWith(t, input)], /line 1/];
  for (const [args, expected] of [
    [['dump', 'SNMP_COMMUNITY|hunter31 hunter32', 'bare'], /is a whole Redis key/],
    [['dump', 'SNMP_COMMUNITY', 'hunter30'], /is a Redis set/],
    [['dump', 'SNMP_COMMUNITY|hunter33'], /no row/],
    [['dump', '--where', 'passkey>hunter34'], /--where/],
    [['del', 'SNMP_COMMUNITY', 'hunter35'], /no row/],
    [['set', 'SNMP_COMMUNITY', 'hunter36*', 'TYPE=RO'], /pattern/],
    [['set', 'TACPLUS', 'global', 'passkey=', 'hunter37'], /has no '='/],
    [['set', 'TACPLUS', 'global', '--passkey=hunter38'], /unknown option/],
    [['wait', 'NTP_KEY', '--for', 'gone', '--fail-on', 'value=hunter12'], /--fail-on/],
    [['wait', 'TACPLUS', '--for', 'gone', '--fail-on', 'passkey!=hunter39 hunter40'], /--fail-on/],
    [['pubsub', 'subscribe', '__keyspace@4__:SNMP_COMMUNITY|hunter41*', '--timeout', '1s'], /literally/],
    [['dump', '-d', 'redis://u:hunter42@host'], /unknown database/],
    load('{"SNMP_COMMUNITY|hunter43":{"TYPE":"RO"},"SNMP_COMMUNITY|hunter43":{"TYPE":"RW"}}'),
    load(
      '{"A|b":{"type":"hash","value":{"f":"v"}},"SNMP_COMMUNITY|hunter44 hunter45":{"type":"hash","value":1}}',
    ),
    load('{"SNMP_COMMUNITY":{"hunter48":{"TYPE":"RO"},"hunter48":{"TYPE":"RW"}}}'),
    load('{"SNMP_COMMUNITY":{"hunter49":1}}'),
    load('[{"SNMP_COMMUNITY:hunter46":1,"OP":"SET"}]'),
    load('{"TACPLUS":{"global":{"passkey":hunter47}}}'),
  ]) {
    const { stdout, stderr } = await run(t, server, args);
    t.regex(stderr, expected);
    t.is(secretsIn(stdout + stderr), 0, stdout + stderr);
  }
});

test('recordings, their damaged lines and patches are masked', async (t) => {
  const sa = 'SAI_OBJECT_TYPE_MACSEC_SA:oid:0x5c000000000001';
  const recording = (name, ...lines) =>
    fileWith(t, lines.map((line, i) => `2027-01-04.11:40:2${i}.000000|${line}\n`).join(''), name);
  const sairedis = recording(
    'sairedis.rec',
    `c|${sa}|SAI_MACSEC_SA_ATTR_SAK=hunter70|SAI_MACSEC_SA_ATTR_SALT=hunter71`,
    `s|${sa}|SAI_MACSEC_SA_ATTR_AUTH_KEY=hunter72`,
    'E|SAI_STATUS_FAILURE',
    'c|SAI_MACSEC_SA_ATTR_SAK=hunter73',
  );
  const swss = recording(
    'swss.rec',
    'MACSEC_EGRESS_SA_TABLE:Ethernet0:1:0|SET|sak:hunter74|salt:hunter75',
    'SNMP_COMMUNITY|hunter76|SET|TYPE:RO',
    'T:k|sak:hunter77',
  );
  const server = await serverFor(t, ROWS);
  for (const args of [
    ...[sairedis, swss].flatMap((file) => [
      ['watch', '--from', file, '--names'],
      ['dump', '--from', file, '-d', 'all', '-o', 'tsv'],
    ]),
    ['diff', fileWith(t, '{}'), '-o', 'patch'],
    ['del', 'SNMP_COMMUNITY', 'hunter3', '--dry-run', '-o', 'patch'],
  ]) {
    const [exact, masked] = await Promise.all(
      [[], ['--redact']].map((flag) => run(t, server, [...args, ...flag])),
    );
    t.true(secretsIn(exact.stdout) > 0, args.join(' '));
    t.is(secretsIn(exact.stderr + masked.stdout + masked.stderr), 0, masked.stdout + masked.stderr);
  }
  const { stdout } = await run(t, server, ['watch', '--from', sairedis, '-o', 'pretty']);
  t.regex(stdout, /SAK=\*{4} SALT=\*{4}[^]*SET failed: SAI_STATUS_FAILURE/);
  t.is(secretsIn(stdout), 0);
});

test('prompts, progress and internal errors are masked as notes are', async (t) => {
  let written = '';
  const notices = new Notices({ isTerminal: true, write: async (text) => void (written += text) }, String);
  notices.maskArguments(['set', 'SNMP_COMMUNITY|hunter1', 'sak=hunter2', 'passkey=hunter3']);
  await notices.prompt("Delete 'SNMP_COMMUNITY|hunter1'? ");
  await until(() => {
    notices.progress(() => 'at sak=hunter2');
    return written.includes('at sak');
  });
  written += describeBug(new Error('bad passkey=hunter3'), { SWSSCTL_DEBUG: '1' }, notices);
  t.regex(written, /Delete 'SNMP_COMMUNITY\|\*{4}'\? [^]*sak=\*{4}[^]*passkey=\*{4}[^]* at /);
  t.is(secretsIn(written), 0);
  const harmless = "the switch's password: wrong; give FIELD=VALUE for 'mtu=9100' in SNMP_COMMUNITY: none";
  t.is(notices.render(harmless), harmless);
});

test('the name of an OID goes with the secret that held it', (t) => {
  const names = { 'oid:0x1': 'Ethernet0', 'oid:0x2': 'Ethernet4' };
  const masked = new Masker({ forPeople: false }).change(
    change(ASIC, 'T:oid:0x1', { sak: 'oid:0x2' }, { names }),
  );
  t.deepEqual([masked.row, [...masked.names.keys()]], [['sak', '****'], ['oid:0x1']]);
});

test('pub/sub traffic and channels are masked in every format', async (t) => {
  const server = await serverFor(t, ROWS);
  const MESSAGES = [
    ['N', '["SET","SNMP_COMMUNITY|hunter50 hunter51","TYPE","RO"]'],
    ['APPL_DB_SNMP_COMMUNITY_RESPONSE_CHANNEL', '["SWSS_RC_SUCCESS","hunter52"]'],
    ['N', '["SET","NTP_KEY|1","value","hunter53"]'],
    ['APPL_DB_MACSEC_SA_TABLE_RESPONSE_CHANNEL', '["SET","a","salt","hunter54","sak","hunter55"]'],
    ['N', '["event","{\\"passkey\\":\\"hunter56\\"}"]'],
    ['N', '["odd","passkey","hunter57"]'],
    ['N', 'changed SNMP_COMMUNITY|hunter58 and password=hunter59'],
    ['SNMP_COMMUNITY|hunter60_CHANNEL@4', 'G'],
    ['__keyevent@77__:del', 'SNMP_COMMUNITY:hunter61 hunter62'],
    ['__keyspace@0__:_SNMP_COMMUNITY:hunter63', 'hset'],
  ];
  const MASKED = [
    ['-o', 'pretty'],
    ['-o', 'pretty', '--raw'],
    ['--redact'],
    ['--redact', '--raw'],
    ['--redact', '-o', 'tsv'],
  ];
  const [exact, ...masked] = [[], ...MASKED].map((flags) =>
    start(t, server, ['pubsub', 'subscribe', '-p', '*', '--count', `${MESSAGES.length + 2}`, ...flags]),
  );
  await until(
    async () => (await server.swssctlClients()).filter((line) => line.includes('psub=1')).length === 6,
  );
  for (const message of MESSAGES) await server.db().publish(...message);
  await server.db().del('SNMP_COMMUNITY|hunter3');
  t.is(new Set((await exact.done).stdout.match(/hunter\d+/g)).size, 15);
  for (const { done } of masked) t.is(secretsIn((await done).stdout), 0, (await done).stdout);

  await server.client().subscribe('__keyspace@4__:SNMP_COMMUNITY|hunter4');
  for (const flags of [['-o', 'table'], ['--redact'], ['--redact', '-o', 'tsv']])
    t.regex(
      (await run(t, server, ['pubsub', 'channels', ...flags])).stdout,
      /SNMP_COMMUNITY\|\*{4}\W+(subscribers":)?1\W+$/,
    );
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

test('parsed JSON and typed arguments are masked by their structure, and other text is left alone', async (t) => {
  const masker = new Masker({ forPeople: false });
  const parsed = {
    password: 12345,
    SNMP_COMMUNITY: { hunter1: {}, hunter2: {} },
    T: [{ passkey: ['hunter3'] }],
    NTP_KEY: { 1: { value: 'hunter4' } },
  };
  t.deepEqual(masker.json(parsed, ''), {
    password: '****',
    SNMP_COMMUNITY: '****',
    T: [{ passkey: '****' }],
    NTP_KEY: { 1: { value: '****' } },
  });
  failsWith(t, await run(t, undefined, ['load', 'token:file.json']), 2, /cannot read token:file\.json/);
  t.deepEqual(
    masker.typed(['set', 'passkey:hunter1', 'passkey = hunter2']).map(([, masked]) => masked),
    ['passkey:****', 'passkey =****'],
  );
});

test('a redacted patch keeps a secret that changed, and says not to apply it', async (t) => {
  const [a, b] = ['hunter1', 'hunter2'].map((passkey) =>
    fileWith(t, JSON.stringify({ T: { k: { passkey } } })),
  );
  const { stdout, stderr } = await run(t, undefined, ['diff', a, b, '-o', 'patch', '--redact']);
  t.deepEqual(JSON.parse(stdout), [{ op: 'replace', path: '/T/k/passkey', value: '**** (changed)' }]);
  t.regex(stderr, /do not apply/);
});

test('a name that is plain in one table is still masked in the next', async (t) => {
  const server = await serverFor(t, { 'A|k': { value: 'plain' }, 'NTP_KEY|1': { value: 'hunter2' } });
  const { stdout } = await run(t, server, ['dump', '-o', 'pretty']);
  t.regex(stdout, /value=plain\n.*value=\*{4}\n$/);
});
