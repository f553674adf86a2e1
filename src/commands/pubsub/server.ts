import { Connection } from '../../redis/connection.js';
import type { Invocation } from '../shared/context.js';
import type { GlobalOptions } from '../shared/options.js';
import { Targets } from '../shared/targets.js';

/** Channels belong to the server, so no database is selected. */
export async function openServer(call: Invocation<GlobalOptions>): Promise<Connection> {
  const { instance } = await (await Targets.open(call)).onlyDatabase('pubsub');
  const connection = await Connection.open(instance, 'client', call.signal);
  call.defer(() => connection.close());
  return connection;
}
