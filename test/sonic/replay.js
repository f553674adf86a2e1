// The daemons' day, with the recordings and a live watch checked against the databases at each stage.
// With SAVE_FIXTURES=1, each stage's bundle becomes a fixture.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import test from 'ava';
import { replay, ROOT, watching } from '../support/cli.js';
import { checkReplay, STAGES } from '../support/recorded-switch.js';
import { until } from '../support/server.js';
import { Lab, RELEASES } from './lab.js';
import { addFeatures, configure, flap, learn, MAC, restartCold, restartWarm } from './scenario.js';

async function work(lab) {
  await configure(lab);
  await addFeatures(lab);
  await learn(lab);
  await flap(lab);
  await flap(lab);
}

function saveFixture(folder, name) {
  const path = join(ROOT, 'test/fixtures/sonic', `${name}.tar.gz`);
  execFileSync('tar', ['czf', path, '--sort=name', '--owner=0', '--group=0', '-C', folder, 'dump', 'log']);
}

for (const release of RELEASES) {
  test.serial(
    `${release}: the recordings and a watch add up to the databases, through both restarts`,
    async (t) => {
      const lab = await Lab.start(t, release);
      const watch = await watching(t, lab, ['-d', 'asic', 'ASIC_STATE', '--raw']);
      for (const [i, step] of [work, restartWarm, restartCold].entries()) {
        await step(lab);
        const { folder } = await lab.bundle();
        await checkReplay(t, folder);
        t.deepEqual(replay(watch.tuples, ':'), await lab.rows('ASIC_DB', 'ASIC_STATE:*'));
        if (process.env.SAVE_FIXTURES) saveFixture(folder, `${release}-${STAGES[i]}`);
      }
    },
  );

  test.serial(`${release}: MACs that are flushed or age leave the replay as they leave ASIC_DB`, async (t) => {
    const lab = await Lab.start(t, release);
    await configure(lab);
    const isEmpty = async () => (await lab.objects('FDB_ENTRY')).length === 0;
    await learn(lab);
    await lab.must('pubsub publish FLUSHFDBREQUEST ["ALL","ALL"]');
    await until(isEmpty);
    await lab.must('-d appl set SWITCH_TABLE switch fdb_aging_time=2');
    await learn(lab);
    await until(isEmpty);
    const { folder } = await lab.bundle();
    await checkReplay(t, folder);
    const { tuples } = await lab.swssctl(`--from ${folder} watch --match *${MAC.toUpperCase()}*`);
    t.deepEqual(
      tuples.map(({ op }) => op),
      ['SET', 'DEL', 'SET', 'DEL'],
    );
  });
}
