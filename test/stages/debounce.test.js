import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import { changeOf } from '../../dist/lib/model/change.js';
import { debounce } from '../../dist/lib/stages/debounce.js';
import { collect } from '../../dist/lib/support/async.js';

const REF = { db: 'CONFIG_DB', id: 4, separator: '|' };
const SYNCED = { marker: 'SYNCED', host: undefined };
const rowOf = (value) => (value === undefined ? undefined : ['f', String(value)]);
const change = (key, before, after, time = 0) =>
  changeOf(REF, `T|${key}`, rowOf(after), rowOf(before), time, 'event');

async function debounced(items, quietMs = 60_000) {
  async function* stream() {
    for await (const item of items) yield [item];
  }
  const net = await collect(debounce(quietMs)(stream()));
  return net.map(({ marker, key, prev, row }) => marker ?? `${key} ${prev?.[1] ?? '-'} ${row?.[1] ?? '-'}`);
}

test('only net changes are left', async (t) => {
  const steps = [
    ['a', 1, 2],
    ['b', 1, 2],
    ['c', undefined, 1],
    ['a', 2, 1],
    ['b', 2, 3],
    ['c', 1],
  ];
  t.deepEqual(await debounced([SYNCED, ...steps.map((step) => change(...step))]), ['SYNCED', 'b 1 3']);
});

test('a DEL during a silent first listing is kept', async (t) => {
  const items = [change('a'), change('b', undefined, 1), SYNCED, change('b', 1), change('c')];
  t.deepEqual(await debounced(items), ['a - -', 'b - -', 'SYNCED']);
});

test("writes that never pause are held for ten periods of the items' times", async (t) => {
  const items = Array.from({ length: 45 }, (_, n) => change('a', n, n + 1, n * 30_000));
  t.deepEqual(await debounced(items), ['a 0 20', 'a 20 40', 'a 40 45']);
});

test("a pause in the items' times ends a burst", async (t) => {
  const items = [change('a', 0, 1, 0), change('a', 1, 2, 59_999), change('a', 2, 3, 120_000)];
  t.deepEqual(await debounced(items), ['a 0 2', 'a 2 3']);
});

test('a pause by the clock ends a burst while the stream is still open', async (t) => {
  async function* items() {
    yield change('a', 0, 1);
    await sleep(100);
    yield change('a', 1, 2);
  }
  t.deepEqual(await debounced(items(), 10), ['a 0 1', 'a 1 2']);
});
