// `load --follow` takes a file as `load` does.
import test from 'ava';
import { fileWith, run } from '../../support/cli.js';
import { recording } from '../../support/files.js';
import { serverFor } from '../../support/server.js';

const tuple = (db) => `${JSON.stringify({ db, table: 'T', key: db, op: 'SET', fields: { f: '1' } })}\n`;

test('one -d picks from a file of several databases, and a bad line still stops it there', async (t) => {
  const server = await serverFor(t);
  const path = fileWith(t, `${['APPL_DB', 'CONFIG_DB', 'STATE_DB'].map(tuple).join('')}{"table":\n`);
  t.is((await run(t, server, ['-d', 'config', 'load', '--follow', path])).status, 2);
  t.deepEqual(await server.snapshot(), { 'T|CONFIG_DB': { f: '1' } });
});

test('a file that lacks what was asked for is refused in the same words', async (t) => {
  const server = await serverFor(t);
  const recorded = fileWith(t, recording('1 T:k|SET|f:1', '2 T:k|SET|f:2'));
  for (const args of [
    [recorded, '--until', '2020-01-01'],
    [recorded, '-d', 'counters'],
    [fileWith(t, tuple('CONFIG_DB')), '--since', '2020-01-01'],
  ]) {
    const [whole, followed] = await Promise.all(
      [[], ['--follow']].map((more) => run(t, server, ['load', ...args, ...more])),
    );
    t.deepEqual([whole.status, followed.status, followed.stderr], [2, 2, whole.stderr]);
  }
});
