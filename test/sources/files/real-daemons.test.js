// Bundles that SONiC's real daemons left in test/sonic/replay.js.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import test from 'ava';
import { folderFor, ROOT, run } from '../../support/cli.js';
import { checkReplay, STAGES } from '../../support/recorded-switch.js';

/** A route loses an attribute. 202605 also gives the MAC an action, and puts its flow counters off for a minute. */
const EXPECTED = {
  202305: ['198.18.0.0/24'],
  202605: ['COUNTER', 'FDB_ENTRY', 'HOSTIF_TRAP', '198.18.0.0/24', '203.0.113.0/24'],
};

for (const release of Object.keys(EXPECTED)) {
  const bundleOf = (stage) => join(ROOT, `test/fixtures/sonic/${release}-${stage}.tar.gz`);
  const [configured, warm] = STAGES.map(bundleOf);

  for (const stage of STAGES) {
    test(`${release}, ${stage}: the recordings add up to the databases`, async (t) => {
      const folder = folderFor(t);
      execFileSync('tar', ['xzf', bundleOf(stage), '-C', folder]);
      await checkReplay(t, folder);
    });
  }

  test(`${release}: the port that flapped leads the summary, and nothing is left unread`, async (t) => {
    const { tuples } = await run(t, undefined, [
      '--from',
      configured,
      'watch',
      'NOTIFICATIONS',
      '--summary',
      '--names',
    ]);
    t.deepEqual([Object.values(tuples[0].names), tuples[0].sets - tuples[1].sets], [['Ethernet20'], 4]);
    t.notRegex((await run(t, undefined, ['--from', configured, 'watch'])).stderr, /skipped/);
  });

  test(`${release}: with --names, a warm restart leaves few of its differences`, async (t) => {
    const diff = (...more) => run(t, undefined, ['-d', 'asic', 'diff', configured, warm, ...more]);
    const kept = (await diff('--names')).tuples.map(
      ({ key }) => /"dest":"(.*?)"/.exec(key)?.[1] ?? /TYPE_(\w+)/.exec(key)[1],
    );
    t.true((await diff()).lines.length > 100);
    t.deepEqual([...new Set(kept)], EXPECTED[release]);
  });
}
