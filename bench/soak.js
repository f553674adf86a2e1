// Steady writes to a fixed set of keys. Memory should stay flat, and the stream should end up right.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { memoryMb } from './measure.js';

const KEYS = 5000;
const MINUTES = 10;

export async function soak(bench) {
  await bench.empty();
  const [command, ...args] = bench.swssctl('watch');
  const watcher = spawn(command, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  const rows = {};
  createInterface({ input: watcher.stdout }).on('line', (line) => {
    const { table, key, op, fields } = JSON.parse(line);
    if (op === 'SET') rows[`${table}|${key}`] = fields;
    else delete rows[`${table}|${key}`];
  });
  const redis = bench.server.db();
  const samples = [];
  let writes = 0;
  const write = (n) =>
    n % 13 === 0 ? redis.del(`ROUTE|${n % KEYS}`) : redis.hset(`ROUTE|${n % KEYS}`, 'n', n);
  for (const started = Date.now(); samples.length < MINUTES; await sleep(10)) {
    await Promise.all(Array.from({ length: 50 }, () => write(writes++)));
    if (Date.now() - started >= (samples.length + 1) * 60_000)
      samples.push(memoryMb(watcher.pid, 'VmRSS').toFixed(0));
  }
  watcher.kill();
  await once(watcher, 'close');
  if (!isDeepStrictEqual(rows, await bench.server.snapshot()))
    throw new Error('the stream differs from the database');
  console.log(
    `soak: ${writes.toLocaleString('en-US')} writes to ${KEYS} keys; MB after each minute: ${samples.join(' ')}`,
  );
}
