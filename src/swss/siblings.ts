import { SwssError } from '../support/errors.js';
import type { Databases } from './databases.js';
import type { Store } from './source.js';

/** Other databases of the store's switch and namespace. One that the switch lacks is left out. */
export async function siblingsOf(
  { source }: Databases,
  { ref }: Store,
  names: readonly string[],
): Promise<Store[]> {
  const found = await Promise.all(
    names.map((name) =>
      orNothing(
        source.stores({ databases: [name], namespaces: ref.namespace ? [ref.namespace] : undefined }, () => {}),
      ),
    ),
  );
  return found.flatMap(
    (stores) =>
      stores?.filter((other) => other.ref.host === ref.host && other.ref.namespace === ref.namespace) ?? [],
  );
}

/** What cannot be looked up gives no advice, and no error. */
export async function orNothing<T>(lookUp: Promise<T>): Promise<T | undefined> {
  try {
    return await lookUp;
  } catch (error) {
    if (error instanceof SwssError) return undefined;
    throw error;
  }
}
