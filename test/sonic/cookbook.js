// Every recipe of the cookbook, with the commands that the page gives.
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import { folderFor, ROOT, run, shell } from '../support/cli.js';
import { linkTo } from '../support/link.js';
import { until } from '../support/server.js';
import { Sshd } from '../support/sshd.js';
import { Lab, RELEASES } from './lab.js';
import { addFeatures, configure, flap, restartWarm } from './scenario.js';

function commandsIn(section) {
  const [scripts, transcripts] = ['sh', 'console'].map((language) =>
    Array.from(
      section.matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, 'gm')),
      ([, text]) => text,
    ).join(''),
  );
  return [...(scripts.match(/.+/g) ?? []), ...(transcripts.match(/(?<=^\$ ).+/gm) ?? [])];
}

/** By heading, the command lines of each recipe. */
const RECIPES = new Map(
  readFileSync(join(ROOT, 'docs/cookbook.md'), 'utf8')
    .split(/^## /m)
    .map((section) => [section.split('\n')[0], commandsIn(section)])
    .filter(([, lines]) => lines.length > 0),
);

const ROUTE = 'A route that never reaches the ASIC';
const FULL = { LIMIT: 'SAI_OBJECT_TYPE_ROUTE_ENTRY=10' };
const now = () => new Date().toLocaleString('sv');
const tried = new Set();

/** `check` gets a configured switch that is 20 ms away, the recipe's lines, and the means to run one. */
function recipe(heading, check, { env, remark = '', releases = RELEASES } = {}) {
  tried.add(heading);
  for (const release of releases) {
    test.serial(`${release}: ${heading}${remark}`, async (t) => {
      const [lab, cwd] = [await Lab.start(t, release, env), folderFor(t)];
      const link = await linkTo(t, lab, { roundTripMs: 20 });
      const begin = (line, more) =>
        shell(t, link, line.includes('|') || line.includes('&&') ? line : line.replace(/^swssctl/, 'exec $&'), {
          cwd,
          ...more,
        });
      await configure(lab);
      const ports = await lab.objects('_HOSTIF:');
      await check(t, lab, RECIPES.get(heading), {
        cwd,
        sh: (line, more) => begin(line, more).done,
        save: async (name = 'bundle') =>
          copyFileSync((await lab.bundle()).tarball, join(cwd, `${name}.tar.gz`)),
        watch: async (line) => {
          const watch = begin(`${line} --markers`);
          await watch.synced();
          return watch;
        },
        begin,
      });
      t.is((await lab.objects('_HOSTIF:')).length, ports.length, 'every port is still there');
    });
  }
}

async function overfill(lab) {
  for (let n = 0; n < 8; n++)
    await lab.swssctl(
      `-d appl set ROUTE_TABLE 198.18.${n}.0/24 nexthop=10.0.4.1 ifname=Ethernet4 --via producer`,
    );
}

recipe('A port that flaps', async (t, lab, [live, count, list], { sh, save, begin }) => {
  const listeners = async () => (await lab.db('ASIC_DB').pubsub('NUMSUB', 'NOTIFICATIONS'))[1];
  const before = await listeners();
  const subscriber = begin(`${live} -o pretty --count 2`);
  await until(async () => (await listeners()) > before);
  await flap(lab);
  t.regex((await subscriber.done).stdout, /\(Ethernet20\).*_DOWN.*\n.*\(Ethernet20\).*_UP/);
  await save();
  t.deepEqual(Object.values((await sh(`${count} --names`)).tuples[0].names), ['Ethernet20']);
  t.deepEqual(
    (await sh(list)).tuples.slice(-2).map(({ fields }) => fields.port_state),
    ['SAI_PORT_OPER_STATUS_DOWN', 'SAI_PORT_OPER_STATUS_UP'],
  );
});

const placesOf = async (sh, line, prefix) =>
  (await sh(line.replace('203.0.113.0/24', prefix))).lines
    .map((found) => found.split('\t')[0])
    .filter((db) => db !== 'APPL_STATE_DB');

recipe(ROUTE, async (t, lab, [line], { sh }) => {
  await lab.must(
    '-d appl set ROUTE_TABLE 198.51.100.7 nexthop=10.0.4.1 ifname=Ethernet4',
    '-d appl set ROUTE_TABLE 198.18.5.0/24 nexthop=192.168.10.9 ifname=Vlan10',
  );
  await lab.quiet();
  t.deepEqual(await placesOf(sh, line, '203.0.113.0/24'), ['APPL_DB', 'ASIC_DB']);
  t.deepEqual(await placesOf(sh, line, '198.51.100.7/32'), ['APPL_DB', 'ASIC_DB']);
  t.deepEqual(await placesOf(sh, line, '198.18.5.0/24'), ['APPL_DB']);
  t.deepEqual((await sh('swssctl -d appl dump NEIGH_RESOLVE_TABLE -o keys')).lines, ['Vlan10:192.168.10.9']);
  await lab.signal('orchagent', 'SIGSTOP');
  await lab.must('-d appl set ROUTE_TABLE 198.18.6.0/24 blackhole=true');
  t.regex((await sh('swssctl -d appl dump ROUTE_TABLE 198.18.6.0/24')).stderr, /only staged/);
});

recipe(
  ROUTE,
  async (t, lab, [line], { sh, save }) => {
    await overfill(lab);
    await until(() =>
      readFileSync(join(lab.logs, 'sairedis.rec'), 'utf8').includes('|n|switch_shutdown_request'),
    );
    await save();
    const { tuples } = await sh('swssctl --from bundle.tar.gz watch ASIC_STATE --match "*198.18.*"');
    const refused = /198\.18\.\d\.0\/24/.exec(tuples.at(-1).key)[0];
    t.deepEqual(
      tuples.filter(({ error }) => error),
      [],
    );
    t.true((await placesOf(sh, line, refused)).includes('APPL_DB'));
    t.regex((await sh('swssctl --from bundle.tar.gz watch NOTIFICATIONS')).stdout, /switch_shutdown_request/);
  },
  // The virtual ASIC of 202605 does not start in this mode.
  {
    env: { ...FULL, SYNC: '0' },
    remark: ', in asynchronous mode',
    releases: RELEASES.filter((name) => name < '202605'),
  },
);

recipe(
  'What failed',
  async (t, lab, [line], { sh, save }) => {
    await overfill(lab);
    await until(() => readFileSync(join(lab.logs, 'sairedis.rec'), 'utf8').includes('|E|'));
    await lab.signal('orchagent', 'SIGSTOP').catch(() => {});
    await save();
    const { key, failed, errors } = (await sh(line)).tuples.find((row) => row.key.includes('ROUTE_ENTRY'));
    t.true(failed > 0);
    t.deepEqual(errors, ['SAI_STATUS_INSUFFICIENT_RESOURCES']);
    t.is(await lab.db('ASIC_DB').exists(`ASIC_STATE:${key}`), 0);
  },
  { env: FULL },
);

recipe('What still uses it', async (t, lab, [byName, byOid], { sh, save }) => {
  const { ops } = await sh(byName);
  for (const row of ['ACL_TABLE|DATAACL', 'INTERFACE|Ethernet4|10.0.4.0/31', 'ROUTE_TABLE|203.0.113.0/24'])
    t.true(ops.includes(`SET ${row}`), row);
  await save();
  const hop = (await lab.objects('_NEXT_HOP:'))[0].SAI_NEXT_HOP_ATTR_ROUTER_INTERFACE_ID;
  const { tuples } = await sh(byOid.replace(/oid:\w+/, hop));
  t.deepEqual(
    tuples.flatMap(({ key }) => /TYPE_(\w+)/.exec(key)?.[1] ?? []).sort((a, b) => a.localeCompare(b)),
    ['NEIGHBOR_ENTRY', 'NEXT_HOP', 'ROUTER_INTERFACE'],
  );
});

recipe('What is flooding', async (t, lab, [line], { begin }) => {
  const summary = begin(line);
  while (summary.status === undefined) await flap(lab).then(() => sleep(200));
  t.is(summary.status, 0);
  t.true(summary.tuples.some(({ key, sets }) => key === 'Ethernet20' && sets > 10));
  t.false(summary.tuples.some(({ key }) => key === 'Ethernet24'));
});

recipe('What a warm reboot changed', async (t, lab, [line], { sh, save }) => {
  await save('before');
  await lab.must(
    '-d appl set ROUTE_TABLE 198.18.5.0/24 blackhole=true',
    '-d appl set ROUTE_TABLE 198.18.0.0/24 blackhole=true',
  );
  await restartWarm(lab);
  await save('after');
  t.true((await sh(line.replace(' --names', ''))).lines.length > 50);
  t.deepEqual(
    (await sh(line)).tuples.map(({ op, key }) => `${op} ${/"dest":"(.*?)"/.exec(key)?.[1] ?? key}`),
    ['SET 198.18.0.0/24'],
  );
});

recipe('Drops on a queue', async (t, lab, [find, follow], { sh, watch }) => {
  await addFeatures(lab);
  const counters = lab.db('COUNTERS_DB');
  const queue = await until(() => counters.hget('COUNTERS_QUEUE_NAME_MAP', 'Ethernet12:0'));
  await until(() => counters.exists(`COUNTERS:${queue}`));
  // The virtual ASIC counts nothing, so syncd must not write its zeros back.
  await lab.signal('syncd', 'SIGSTOP');
  const watcher = await watch(follow);
  await counters.hset(`COUNTERS:${queue}`, 'SAI_QUEUE_STAT_DROPPED_PACKETS', 7);
  await watcher.sees('"SAI_QUEUE_STAT_DROPPED_PACKETS":"7"');
  t.deepEqual((await sh(find)).ops, [`SET COUNTERS|${queue}`]);
});

recipe('A bundle from last night', async (t, lab, [state, since, before], { sh, save }) => {
  const at = (line) => line.replace(/'2027[^']*'/, `'${moment}'`);
  const moment = now();
  await sleep(1000);
  await lab.must('-d appl del ROUTE_TABLE 203.0.113.0/24');
  await save();
  t.like((await sh(state)).tuples, [{ fields: { netdev_oper_status: 'up' } }]);
  t.deepEqual(
    (await sh(at(since))).tuples.map(({ op, db }) => `${op} ${db}`),
    ['DEL APPL_DB', 'DEL ASIC_DB'],
  );
  t.deepEqual((await sh(at(before))).ops, ['SET ROUTE_TABLE|203.0.113.0/24']);
});

recipe('Two switches that should match', async (t, lab, [plain, patch], { sh, cwd }) => {
  const sshd = await Sshd.start();
  t.teardown(() => sshd.stop());
  // Both names lead to the one switch, so its other self is a file.
  t.like(await sh(`${plain} -s ${lab.socket}`, { env: sshd.env }), { status: 0, stdout: '' });
  await sh('swssctl dump > leaf1.jsonl');
  await lab.must('set ACL_RULE DATAACL|RULE_1 PRIORITY=10');
  await sh(`${patch.replace('--ssh leaf1', '').replace('diff', `-s ${lab.socket} diff leaf1.jsonl`)}`, {
    env: sshd.env,
  });
  t.deepEqual(JSON.parse(readFileSync(join(cwd, 'acl.json'), 'utf8')), [
    { op: 'replace', path: '/ACL_RULE/DATAACL|RULE_1/PRIORITY', value: '10' },
  ]);
});

recipe('See what one command changes', async (t, _, [line], { sh }) => {
  const { tuples } = await sh(line.replace('watch', '-d all watch --exclude "*IDTO*,*STATS"'));
  t.deepEqual(
    tuples.map(({ db }) => db).sort((a, b) => a.localeCompare(b)),
    ['APPL_DB', 'ASIC_DB', 'CONFIG_DB', 'STATE_DB'],
  );
});

recipe('See only the net effect of a config reload', async (t, lab, [line], { watch }) => {
  const watcher = await watch(line.replace('30s', '3s'));
  const rows = await lab.rows('CONFIG_DB');
  rows['PORT|Ethernet24'].mtu = '1500';
  await lab.control('stop-swss');
  await lab.db('CONFIG_DB').flushdb();
  await sleep(1000);
  for (const [key, fields] of Object.entries(rows)) await lab.db('CONFIG_DB').hset(key, fields);
  await lab.db('CONFIG_DB').set('CONFIG_DB_INITIALIZED', 1);
  await lab.control('restart-swss');
  await lab.ready();
  t.deepEqual(
    (await watcher.stop()).ops.filter((op) => op.includes('|')),
    ['SET PORT|Ethernet24'],
  );
});

recipe('Wait instead of sleeping', async (t, lab, [one, all], { sh }) => {
  t.is((await sh(one)).stdout, 'up\n');
  await lab.must('set PORT Ethernet20 admin_status=down');
  await lab.quiet();
  const { status, stderr } = await sh(all);
  t.is(status, 124);
  t.regex(stderr, /Ethernet20: netdev_oper_status=down/);
});

recipe('Undo an experiment', async (t, lab, [keep, change, preview], { sh }) => {
  const before = [await lab.rows('CONFIG_DB'), await lab.objects('')];
  for (const line of [keep, change]) await sh(line);
  await lab.quiet();
  t.deepEqual((await sh(preview)).ops, ['DEL VLAN|Vlan40']);
  t.notDeepEqual(await lab.objects(''), before[1]);
  await sh(preview.replace('--dry-run', '--yes'));
  await lab.quiet();
  t.deepEqual([await lab.rows('CONFIG_DB'), await lab.objects('')], before);
});

recipe('Keep an audit log', async (t, lab, [loop, changes, rows], { sh, begin, cwd }) => {
  const logs = () => readdirSync(cwd).sort();
  const logger = begin(loop.replace('24h', '6s').replace('while sleep 1', 'while sleep 1 && [ ! -e done ]'));
  await until(() => logs().length > 0 && readFileSync(join(cwd, logs()[0]), 'utf8').includes('SYNCED'));
  await sleep(1000);
  const [since, [first]] = [now(), logs()];
  await lab.must('set PORT Ethernet24 description=spare');
  await until(() => logs().length > 1);
  const end = now();
  writeFileSync(join(cwd, 'done'), '');
  await logger.done;
  const read = (line, time) =>
    sh(
      line
        .replace(/config-\S+/, first)
        .replace(/'\S+ 02:10'/, `'${since}'`)
        .replace(/'\S+ 02:15'/, `'${time}'`),
    );
  t.deepEqual((await read(changes, end)).ops, ['SET PORT|Ethernet24']);
  const portAt = async (time) => (await read(rows, time)).tuples.find(({ key }) => key === 'Ethernet24').fields;
  t.deepEqual([(await portAt(since)).description, (await portAt(end)).description], [undefined, 'spare']);
  t.is((await run(t, lab, ['diff', logs()[0], logs()[1]], { cwd })).status, 0);
});

recipe('Use rows in a script', async (t, lab, [value, keys, edit], { sh }) => {
  await lab.must('set PORT Ethernet28 admin_status=down');
  t.is((await sh(value)).stdout, 'MTU is 9100\n');
  t.is((await sh(keys)).stdout, 'Ethernet28\n');
  t.like((await sh(edit)).tuples, [{ fields: { mtu: '9000' } }]);
  t.is(await lab.db('CONFIG_DB').hget('PORT|Ethernet0', 'mtu'), '9100');
});

recipe('Mirror a table', async (t, lab, [line], { sh }) => {
  await sh(line);
  t.is(await lab.db(40).dbsize(), 2);
});

test('every recipe has been tried', (t) => {
  t.deepEqual(
    [...tried].sort((a, b) => a.localeCompare(b)),
    [...RECIPES.keys()].sort((a, b) => a.localeCompare(b)),
  );
});
