import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ServerError } from '../../support/errors.js';

export interface PrivateServer {
  readonly socket: string;
  stop(): Promise<void>;
}

// The shell holds our end of a pipe, so the server and its folder go even if we are killed outright.
const SUPERVISOR = `
exec 3<&0
folder=$1; shift
redis-server "$@" & server=$!
{ read -r _ <&3; kill "$server"; } >/dev/null 2>&1 &
wait "$server"; status=$?
rm -rf -- "$folder"
exit "$status"`;

/** Starts a Redis that is set up as on a switch, on a socket that only this user can reach. */
export async function startPrivateServer(): Promise<PrivateServer> {
  const folder = await mkdtemp(join(tmpdir(), 'swssctl-'));
  const socket = join(folder, 'redis.sock');
  const settings = {
    port: '0',
    unixsocket: socket,
    dir: folder,
    save: '',
    databases: '100',
    'notify-keyspace-events': 'AKE',
  };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
  // Detached, so that Ctrl-C reaches only us and the demo ends in order.
  const child = spawn('/bin/sh', ['-c', SUPERVISOR, 'sh', folder, ...args], { detached: true });
  let log = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (chunk) => (log = (log + chunk).slice(-500)));
  const exited = once(child, 'exit');
  const stop = async (): Promise<void> => {
    child.stdin.destroy();
    await exited;
    await rm(folder, { recursive: true, force: true });
  };

  for (let waited = 0; waited < 10_000 && child.exitCode === null; waited += 10) {
    await sleep(10);
    if (existsSync(socket)) return { socket, stop };
  }
  await stop();
  throw new ServerError(
    'unreachable',
    child.exitCode === 127
      ? 'the demo needs redis-server on PATH; install it with: sudo apt-get install redis-server'
      : `the demo's redis-server did not start: ${log.trim().split('\n').at(-1)}`,
  );
}
