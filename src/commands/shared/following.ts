// What watch and wait share: the stream of the selected rows.
import { Selector } from '../../model/selector.js';
import { ChangeStream } from '../../swss/watch/change-stream.js';
import type { WatchOptions } from '../../swss/watch/server-watch.js';
import type { Invocation } from './context.js';
import { nearMissHint } from './hints.js';
import type { GlobalOptions } from './options.js';
import type { Targets } from './targets.js';

export function openStream(
  call: Invocation<GlobalOptions>,
  targets: Targets,
  options: Omit<WatchOptions, 'notice' | 'raw'>,
): ChangeStream {
  const sources = targets.switches.map((device) => ({
    host: device.host,
    resolve: async () =>
      (await targets.select(device)).map((database) => ({
        database,
        selector: Selector.parse(call.args, database.separator),
      })),
  }));
  const stream = new ChangeStream(sources, {
    ...options,
    raw: call.options.raw ?? false,
    notice: call.messages.note,
  });
  call.defer(() => stream.close());
  return stream;
}

/** Says so if the selection is empty and a near miss exists. Runs beside the stream, which it must not delay. */
export async function hintIfEmpty(
  call: Invocation<GlobalOptions>,
  targets: Targets,
  stream: ChangeStream,
): Promise<void> {
  const [device] = targets.switches;
  const database = stream.databases.find(({ place }) => place.host === device.host);
  if (!database || !stream.isEmpty) return;
  const hint = await nearMissHint(device, database, call.args);
  if (hint) call.messages.note(`nothing matches yet: ${hint}`);
  await Promise.all(device.databases.map((opened) => opened.disconnect()));
}

/** Calls `listener` once, when the signal is aborted or at once if it already is. */
export function onAbort(signal: AbortSignal, listener: () => void): void {
  if (signal.aborted) listener();
  else signal.addEventListener('abort', listener, { once: true });
}

/** A timer that ends with the command. */
export function after(call: Invocation<unknown>, ms: number, listener: () => void): void {
  const timer = setTimeout(listener, ms);
  call.defer(() => clearTimeout(timer));
}
