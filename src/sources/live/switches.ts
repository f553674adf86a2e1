import type { Scope } from '../../model/scope.js';
import type { Selector } from '../../model/selector.js';
import { InputError, ServerError, SwssError } from '../../support/errors.js';
import type { FollowOptions, LeftOut, LiveFeed, LiveSource, Store } from '../../swss/source.js';
import type { Prompts, SwitchesOptions } from '../options.js';
import type { LiveStore } from './live-store.js';
import { Switch } from './switch.js';
import { ChangeStream } from './watch/change-stream.js';

/** The live source: this machine's Redis, or any number of switches behind SSH. */
export class Switches implements LiveSource {
  readonly kind = 'live';
  readonly switches: readonly Switch[];

  private constructor(switches: readonly Switch[]) {
    this.switches = switches;
  }

  /** Touches nothing yet. */
  static async create({ ssh = [], ...shared }: SwitchesOptions, prompts: Prompts): Promise<Switches> {
    const destinations = [...new Set([ssh].flat())];
    if (destinations.length === 0) return new Switches([await Switch.create(shared)]);
    const hosts = destinations.map((destination) => destination.slice(destination.lastIndexOf('@') + 1));
    const names = new Set(hosts).size === hosts.length ? hosts : destinations;
    return new Switches(
      await Promise.all(destinations.map((ssh, i) => Switch.create({ ...shared, ssh }, prompts, names[i]))),
    );
  }

  get hosts(): (string | undefined)[] {
    return this.switches.map(({ host }) => host);
  }

  async choices(part: keyof Scope): Promise<readonly string[]> {
    const [device] = this.switches;
    return part === 'namespaces'
      ? device.namespaces('all', () => {})
      : (await device.catalog()).map(({ name }) => name);
  }

  async stores(scope: Scope, leftOut: LeftOut): Promise<LiveStore[]> {
    const results = await Promise.allSettled(this.switches.map((device) => device.select(scope, leftOut)));
    const [first] = results;
    const allFailed = results.every(({ status }) => status === 'rejected');
    if (
      first.status === 'rejected' &&
      allFailed &&
      (results.length === 1 || first.reason instanceof InputError)
    )
      throw first.reason;
    return results.flatMap((result, i) => {
      if (result.status === 'fulfilled') return result.value;
      const error: unknown = result.reason;
      if (!(error instanceof SwssError)) throw error;
      leftOut(
        `${error.text}; ${this.switches[i].host} is missing from the output`,
        error instanceof ServerError ? error : new ServerError('refused', error.text),
      );
      return [];
    });
  }

  follow(
    scope: Scope,
    selectorOf: (store: Store) => Selector | Promise<Selector>,
    options: FollowOptions,
  ): LiveFeed {
    const switches = this.switches.map((device) => ({
      host: device.host,
      resolve: async () =>
        Promise.all(
          (await device.select(scope, options.leftOut)).map(async (store) => ({
            store,
            selector: await selectorOf(store),
          })),
        ),
    }));
    return new ChangeStream(switches, options);
  }

  async rest(): Promise<void> {
    await Promise.all(this.switches.map((device) => device.rest()));
  }

  async close(): Promise<void> {
    await Promise.all(this.switches.map((device) => device.close()));
  }
}
