// A folder is read whole, and an archive as its folder.
import { execFileSync } from 'node:child_process';
import { linkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { failsWith, run } from '../../support/cli.js';
import { bundleWith, recording, redisDump } from '../../support/files.js';
import { serverFor } from '../../support/server.js';

const DUMP = redisDump({ 'T|k': { f: '1' } });
const read = (t, path, line) => run(t, undefined, ['--from', path, ...line.split(' ')]);

function packed(folder) {
  execFileSync('tar', ['czf', `${folder}.tgz`, '-C', folder, '.']);
  return `${folder}.tgz`;
}

test('a link in an archive is read as its target, or is an error', async (t) => {
  const lines = recording('1 T:k|SET|f:1');
  const { folder } = bundleWith(t, {
    'dump/CONFIG_DB.json': DUMP,
    'log/swss.rec.1': lines,
    'log/other': lines,
  });
  linkSync(join(folder, 'dump/CONFIG_DB.json'), join(folder, 'dump/CONFIG_DB.json.0'));
  symlinkSync('swss.rec.1', join(folder, 'log/swss.rec'));
  for (const line of ['-n all dump', 'watch']) {
    const [unpacked, archived] = [await read(t, folder, line), await read(t, packed(folder), line)];
    t.deepEqual([archived.tuples.length, archived.stdout], [2, unpacked.stdout]);
  }
  symlinkSync('other', join(folder, 'log/swss.rec.2'));
  const { status, stderr } = await read(t, packed(folder), 'watch');
  t.is(status, 2);
  t.regex(stderr, /swss.rec.2 is a link to .*other.*unpack/);
});

test('files that are named after databases are all read, in whatever case', async (t) => {
  const { folder } = bundleWith(t, { 'CONFIG_DB.json': DUMP, 'appl_db.json': '{"A:k":{"f":"1"}}' });
  t.deepEqual((await read(t, folder, '-d all dump')).ops, ['SET A|k', 'SET T|k']);
  const loaded = await run(t, await serverFor(t), ['-d', 'counters', 'load', folder]);
  failsWith(t, loaded, 2, /_114100 has no COUNTERS_DB/);
});
