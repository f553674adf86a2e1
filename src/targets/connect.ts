import type { Database } from '../swss/database.js';
import { Switch, type SwitchOptions } from './switch.js';

export interface ConnectOptions extends SwitchOptions {
  /** A name in any case, with `_DB` optional, or an id. CONFIG_DB by default. */
  readonly db?: string | number;
  /** `asic0`, `dpu0`, ... By default the host's own databases. */
  readonly namespace?: string;
}

/** Connects to one database. With no address, uses the switch's own database_config.json, else 127.0.0.1:6379. */
export async function connect(options: ConnectOptions = {}): Promise<Database> {
  const device = await Switch.create(options);
  try {
    const database = await device.database(options.db?.toString(), options.namespace);
    database.afterClose(() => device.disconnect());
    await database.keyspace();
    return database;
  } catch (error) {
    await device.close();
    throw error;
  }
}
