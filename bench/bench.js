import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Server } from '../test/support/server.js';
import { pipeInto, wholeRows, writeCommands } from './data.js';
import { BIN, Run, withServerCpu } from './measure.js';

/** One private server, the two contenders, and the means to set up rows. */
export class Bench {
  rounds = Number(process.env.BENCH_ROUNDS ?? 5);

  static async start() {
    const bench = new Bench();
    bench.server = await Server.start();
    try {
      const source = fileURLToPath(new URL('baseline.c', import.meta.url));
      execFileSync('cc', ['-O2', source, '-lhiredis', '-o', bench.path('baseline')], { stdio: 'pipe' });
    } catch {
      await bench.server.stop();
      throw new Error(
        'The baseline needs a C compiler and hiredis. Run: sudo apt-get install gcc libhiredis-dev',
      );
    }
    return bench;
  }

  path(name) {
    return join(this.server.folder, name);
  }

  swssctl(...args) {
    return [process.execPath, BIN, '-s', this.server.socket, ...args];
  }

  baseline(verb, table = 'ACL_RULE') {
    return [this.path('baseline'), verb, this.server.socket, table];
  }

  /** A contender for `inTurn` that times one whole process. */
  timed(command, env) {
    return () => withServerCpu(this.server, () => new Run(command, env).done);
  }

  async empty() {
    await this.server.db().flushall();
  }

  /** Replaces the server's rows, and gives the file of commands that made them. */
  async hold(count, rowOf) {
    await this.empty();
    const file = writeCommands(this.path('rows.resp'), count, wholeRows(rowOf));
    await pipeInto(this.server, file);
    return file;
  }
}

/** The rows that a run's tuples add up to, and when they last changed. */
export function finalRows(run) {
  const rows = new Map();
  let completedAt = 0;
  for (const [line, time] of run.lines()) {
    const { key, fields } = JSON.parse(line);
    const text = JSON.stringify(fields);
    if (key === undefined || rows.get(key) === text) continue;
    rows.set(key, text);
    completedAt = time;
  }
  return { rows, completedAt };
}

/** Both contenders are checked against the rows that were written, and so against each other. */
export function checkRows(rows, count, rowOf) {
  if (rows.size !== count) throw new Error(`expected ${count} rows, got ${rows.size}`);
  for (let n = 0; n < count; n++) {
    const [name, ...flat] = rowOf(n);
    const fields = JSON.stringify(
      Object.fromEntries(flat.flatMap((field, i) => (i % 2 ? [] : [[field, flat[i + 1]]]))),
    );
    if (rows.get(name.slice(name.indexOf('|') + 1)) !== fields) throw new Error(`${name} is wrong`);
  }
}
