// A multi-ASIC switch made of private servers, and the consumer's half of the producer protocol.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { folderFor } from './cli.js';
import { serverFor } from './server.js';
import { Sshd } from './sshd.js';

const DATABASES = {
  APPL_DB: [0, ':'],
  ASIC_DB: [1, ':'],
  COUNTERS_DB: [2, ':'],
  CONFIG_DB: [4, '|'],
  STATE_DB: [6, '|'],
};

/** `moved` puts some databases on instances of their own. */
export function databaseConfig(instance, moved = {}) {
  const entries = Object.entries(DATABASES).map(([name, [id, separator]]) => [
    name,
    { id, separator, instance: name in moved ? name : 'redis' },
  ]);
  return { INSTANCES: { redis: instance, ...moved }, DATABASES: Object.fromEntries(entries), VERSION: '1.0' };
}

export const at = (server) => ({ unix_socket_path: server.socket });

export async function multiAsicSwitch(t) {
  const folder = folderFor(t);
  const save = (path, content) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), JSON.stringify(content));
    return join(folder, path);
  };
  const servers = {};
  for (const name of ['localhost', 'asic0', 'dpu0']) {
    servers[name] = await serverFor(t, { 'DEVICE_METADATA|localhost': { hostname: name } });
    save(`${name}/database_config.json`, databaseConfig(at(servers[name])));
  }
  const global = save('localhost/database_global.json', {
    INCLUDES: [
      { include: 'database_config.json' },
      { namespace: 'asic0', include: '../asic0/database_config.json' },
      { container_name: 'dpu0', include: '../dpu0/database_config.json' },
      { container_name: 'dpu1', include: '../dpu1/database_config.json' },
    ],
  });
  return { servers, global, save, args: ['--db-config', global], options: { env: { SWSSCTL_URL: undefined } } };
}

/** leaf1 and leaf2 behind one sshd, each with a server of its own. A login lands in its switch's folder. */
export async function twoSwitches(t) {
  const sshd = await Sshd.start({
    settings: { AcceptEnv: 'SWITCH', ForceCommand: 'cd "$SWITCH" && eval "$SSH_ORIGINAL_COMMAND"' },
  });
  t.teardown(() => sshd.stop());
  const servers = [await serverFor(t), await serverFor(t)];
  for (const [i, server] of servers.entries()) {
    writeFileSync(join(server.folder, 'config.json'), JSON.stringify(databaseConfig(at(server))));
    sshd.configureClient([`Host leaf${i + 1}`, `SetEnv SWITCH=${server.folder}`]);
  }
  return {
    servers,
    args: '--ssh leaf1 --ssh leaf2 --db-config config.json'.split(' '),
    options: { env: sshd.env },
  };
}

/** Subscribes as orchagent does. `pop` takes what is staged and builds the real rows. */
export async function consumerOf(server, table, channel = `${table}_CHANNEL@0`) {
  const listener = server.client();
  const doorbells = [];
  listener.on('message', (_, message) => doorbells.push(message));
  await listener.subscribe(channel);
  const redis = server.db(0);
  const pop = async () => {
    const popped = [];
    for (const key of (await redis.spop(`${table}_KEY_SET`, 100_000)).sort()) {
      if (await redis.srem(`${table}_DEL_SET`, key)) await redis.del(`${table}:${key}`);
      const fields = await redis.hgetall(`_${table}:${key}`);
      for (const [name, value] of Object.entries(fields)) await redis.hset(`${table}:${key}`, name, value);
      await redis.del(`_${table}:${key}`);
      popped.push([key, fields]);
    }
    return popped;
  };
  return { pop, doorbells: () => listener.ping().then(() => doorbells) };
}

/** Records the keyspace events of a database, as a SONiC daemon would get them. */
export async function eventsOf(server, id = 4) {
  const listener = server.client();
  const events = [];
  listener.on('pmessage', (_, channel, event) =>
    events.push(`${event} ${channel.slice(channel.indexOf(':') + 1)}`),
  );
  await listener.psubscribe(`__keyspace@${id}__:*`);
  return () => listener.ping().then(() => events);
}
