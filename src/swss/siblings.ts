import { orNothing } from '../support/errors.js';
import type { Databases } from './databases.js';
import { isServer, type Store } from './source.js';

/** Other databases of the store's switch and namespace. One that the switch lacks is left out. */
export async function siblingsOf(
  { source }: Databases,
  { ref }: Store,
  names: readonly string[],
): Promise<Store[]> {
  const found = await Promise.all(
    names.map((name) =>
      orNothing<Store[]>(
        source.stores({ databases: [name], namespaces: ref.namespace ? [ref.namespace] : undefined }, () => {}),
      ),
    ),
  );
  return found.flatMap(
    (stores) =>
      stores?.filter((other) => other.ref.host === ref.host && other.ref.namespace === ref.namespace) ?? [],
  );
}

/** Whether reaching one store proves that the other can be reached. */
export function sharesServer(a: Store, b: Store): boolean {
  return !isServer(a) || !isServer(b) || a.instance === b.instance;
}
