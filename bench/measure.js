import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const BIN = fileURLToPath(new URL('../bin/swssctl.js', import.meta.url));

// Reading extra certificates adds 40 ms to the start of any Node program.
const ENV = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };

export function percentile(values, fraction) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * fraction))];
}

export const median = (values) => percentile(values, 0.5);

export function memoryMb(pid, field) {
  try {
    return (
      Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024
    );
  } catch {
    return 0;
  }
}

export function cpuSeconds(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

/** A process whose output is only stored while it is timed, so that the reader costs little. */
export class Run {
  chunks = [];
  times = [];
  peakMb = 0;
  started = performance.now();

  constructor([command, ...args], env = {}) {
    this.child = spawn(command, args, { env: { ...ENV, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
    let errors = '';
    this.child.stderr.on('data', (chunk) => (errors += chunk));
    this.child.stdout.on('data', (chunk) => {
      this.times.push(performance.now());
      this.chunks.push(chunk);
    });
    const sampler = setInterval(() => this.#sample(), 20);
    this.done = once(this.child, 'close').then(([status]) => {
      clearInterval(sampler);
      this.seconds = (performance.now() - this.started) / 1000;
      if (status > 1 && status !== 143) throw new Error(`${args.join(' ')} exited with ${status}: ${errors}`);
      return this;
    });
  }

  #sample() {
    this.peakMb = Math.max(this.peakMb, memoryMb(this.child.pid, 'VmHWM'));
  }

  /** Whether the latest output holds `text`. */
  endsNear(text) {
    return Buffer.concat(this.chunks.slice(-3)).includes(text);
  }

  stop() {
    this.#sample();
    this.child.kill();
    return this.done;
  }

  /** Each line with the time at which it was read. */
  *lines() {
    let rest = '';
    for (const [i, chunk] of this.chunks.entries()) {
      const lines = (rest + chunk.toString('latin1')).split('\n');
      rest = lines.pop();
      for (const line of lines) yield [line, this.times[i]];
    }
  }
}

/** Adds the server's CPU time to what `work` gives. */
export async function withServerCpu(server, work) {
  const before = cpuSeconds(server.pid);
  const result = await work();
  return {
    seconds: result.seconds,
    peakMb: result.peakMb,
    serverCpu: cpuSeconds(server.pid) - before,
  };
}

/** Runs the contenders in turn, `rounds` times, and gives the median of each figure for each. */
export async function inTurn(rounds, contenders) {
  const results = contenders.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [i, contender] of contenders.entries()) {
      const { seconds, peakMb, serverCpu } = await contender(round);
      results[i].push({ seconds, peakMb, serverCpu });
    }
  }
  return results.map((runs) =>
    Object.fromEntries(Object.keys(runs[0]).map((name) => [name, median(runs.map((run) => run[name]))])),
  );
}

export function report(name, { seconds, peakMb, serverCpu }, remark = '') {
  const time = seconds < 0.2 ? `${(seconds * 1000).toFixed(1)} ms` : `${seconds.toFixed(2)} s`;
  const memory = peakMb && seconds >= 0.2 ? `${peakMb.toFixed(0)} MB` : '';
  const cpu = serverCpu === undefined || seconds < 0.2 ? '' : `${serverCpu.toFixed(2)} s`;
  console.log(`${name.padEnd(46)}${time.padStart(10)}${memory.padStart(9)}${cpu.padStart(11)}  ${remark}`);
}

export const times = (a, b) => `${(a.seconds / b.seconds).toFixed(1)}x`;
