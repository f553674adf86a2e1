import { isMarker } from '../../model/change.js';
import { InputError, ServerError } from '../../model/errors.js';
import { inBackground } from '../../redis/failures.js';
import { Exit, type Invocation } from '../shared/context.js';
import { after, hintIfEmpty, onAbort, openStream } from '../shared/following.js';
import type { GlobalOptions } from '../shared/options.js';
import { chooseFormat, openReport, STREAM_FORMATS } from '../shared/reporting.js';
import { Targets } from '../shared/targets.js';
import { During } from './during.js';
import { Pipeline } from './pipeline.js';
import type { WatchOptions } from './verb.js';

/** How long an exit waits for a resync or a reconnection that is under way. */
const EXIT_PATIENCE_MS = 1000;
const DURING_PATIENCE_MS = 30_000;

export async function runWatch(call: Invocation<GlobalOptions & WatchOptions>): Promise<number> {
  const { options, messages } = call;
  if (options.during?.trim() === '') throw new InputError('--during needs a command');
  const format = chooseFormat(call, STREAM_FORMATS);
  const targets = await Targets.open(call);
  const report = await openReport(call, format, { labelled: targets.areSeveral });
  const pipeline = new Pipeline(options, { forPeople: format === 'pretty' });
  const stream = openStream(call, targets, {
    initial: options.initial && options.during === undefined,
    unchanged: options.unchanged ?? false,
    notifications: options.enableNotifications ? 'enable' : 'require',
  });

  let during: During | undefined;
  let finished: Promise<boolean> | undefined;
  let hinted: Promise<void> | undefined;
  let timedOut = false;
  const finish = (patienceMs: number): void => void (finished ??= stream.finish(patienceMs));
  const timeOut = (): void => {
    timedOut = true;
    during?.stop({ kill: true });
    finish(EXIT_PATIENCE_MS);
  };
  call.defer(() => during?.stop({ kill: false }));
  if (options.timeout) after(call, options.timeout, timeOut);
  onAbort(call.signal, () => {
    during?.stop({ kill: !call.stdout.failure });
    if (call.stdout.failure) return stream.close();
    void stream.finish(EXIT_PATIENCE_MS);
  });

  // A switch is ready once it is in sync, or, among several, once it is known to be down.
  const ready = new Set<string | undefined>();
  try {
    for (let items; pipeline.remaining > 0 && (items = await stream.next(pipeline.waitMs)); ) {
      const seen = pipeline.changesSeen;
      await report.add(pipeline.add(items));
      if (pipeline.changesSeen > seen) during?.sawChange();
      if (hinted) continue;
      for (const item of items)
        if (isMarker(item) && (item.marker === 'SYNCED' || targets.switches.length > 1)) ready.add(item.host);
      if (ready.size < targets.switches.length) continue;
      hinted = inBackground(hintIfEmpty(call, targets, stream));
      if (options.timeout === 0) timeOut();
      if (options.during !== undefined && !timedOut && !call.signal.aborted) {
        during = new During(options.during, call.env, options.debounce, () => finish(DURING_PATIENCE_MS));
      }
    }
  } finally {
    await report.add(pipeline.end());
  }

  if (call.signal.aborted || pipeline.remaining === 0) return Exit.done;
  await hinted;
  if (
    timedOut &&
    (options.count !== undefined || (options.during !== undefined && during?.status === undefined))
  )
    return Exit.timeout;
  if (!stream.started) throw new ServerError('unreachable', '--timeout passed before the server answered');
  if (during && !timedOut && !(await finished)) {
    throw new ServerError(
      'lost',
      `the command ended with status ${during.status}, but the server was lost, so changes may be missing`,
    );
  }
  if (during && pipeline.changesSeen === 0) messages.aside('nothing changed');
  return during?.status || (stream.missedSome ? Exit.server : targets.status);
}
