// What must hold between the recordings of a bundle from SONiC's real daemons, and the databases in it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './cli.js';

/** The stages of test/sonic/replay.js, in order. */
export const STAGES = ['configured', 'warm-restart', 'cold-restart'];

/** orchagent consumes these, and the scenario has rows in each. */
const CONSUMED = /^(ROUTE|NEIGH|INTF|VLAN|VLAN_MEMBER|PORT|LAG|LAG_MEMBER|VRF|COPP|BUFFER_\w+)_TABLE:/;
const ENTRIES = /^ASIC_STATE:.*\}$/;

export async function checkReplay(t, folder) {
  for (const [db, separator, alwaysRecorded] of [
    ['APPL_DB', ':', CONSUMED],
    ['ASIC_DB', ':', ENTRIES],
    ['CONFIG_DB', '|', /^ACL_/],
  ]) {
    const stored = JSON.parse(readFileSync(join(folder, `dump/${db}.json`), 'utf8'));
    const args = ['--from', join(folder, 'log'), '-d', db, 'dump', '--raw', '--exclude', 'NOTIFICATIONS'];
    const { tuples, status } = await run(t, undefined, args);
    const replayed = new Map(tuples.map((tuple) => [tuple.table + separator + tuple.key, tuple]));
    t.is(status, 0);
    for (const [redisKey, { fields, partial }] of replayed) {
      const real = Object.entries(stored[redisKey]?.value ?? { absent: '' })
        .map(([name, value]) => [name.replace(/@$/, ''), value])
        .filter(([name]) => name in fields || !(partial || name === 'NULL'));
      const known = Object.entries(fields).filter(([name]) => name !== 'NULL' || stored[redisKey]?.value.NULL);
      t.deepEqual(Object.fromEntries(known), Object.fromEntries(real), `${db} ${redisKey}`);
    }
    const expected = Object.keys(stored).filter((redisKey) => alwaysRecorded.test(redisKey));
    t.true(expected.length > 0, db);
    t.deepEqual(
      expected.filter((redisKey) => !replayed.has(redisKey)),
      [],
    );
  }
}
