import { Command } from '@commander-js/extra-typings';
import { Exit } from '../../invocation/exit-status.js';
import { asCount, asDuration } from '../../invocation/flags.js';
import { after } from '../../invocation/invocation.js';
import { openServers } from '../../invocation/opening.js';
import { chooseFormat, maskerFor, STREAM_FORMATS, styleOf } from '../../invocation/printing.js';
import type { CallOf, Verb } from '../../invocation/verb.js';
import { isForPeople } from '../../output/format.js';
import { messageLines } from '../../output/pubsub.js';
import { onAbort } from '../../support/async.js';
import { inChunks } from '../../support/collections.js';
import { ServerError } from '../../support/errors.js';
import { quoted } from '../../support/wording.js';
import { PubSub } from '../../swss/pubsub/pubsub.js';

const command = () =>
  new Command('subscribe')
    .summary('print the messages of channels or patterns')
    .description(
      'Print messages as they arrive. Keyspace events, producer doorbells and SONiC notifications are decoded. ' +
        'It reconnects by itself, but messages sent meanwhile are lost.',
    )
    .argument('<CHANNEL...>', 'channel names, or globs with --pattern')
    .option('-p, --pattern', 'take the channels as globs')
    .option('--count <N>', 'exit after N messages', asCount)
    .option('--timeout <DURATION>', 'exit after this long; with status 124 if --count is not met', asDuration);

export const subscribeVerb: Verb = {
  command: command,
  examples: [
    ['swssctl pubsub subscribe news.it', 'Follow one channel'],
    ["swssctl pubsub subscribe -p '__keyspace@4__:*'", 'See the raw keyspace events behind watch'],
  ],
  run: subscribe,
};

async function subscribe(call: CallOf<typeof command>): Promise<number> {
  const { args, flags, notices, stdout } = call;
  const format = chooseFormat(call, STREAM_FORMATS);
  const globLike = flags.pattern ? undefined : args.find((name) => /[*?]/.test(name));
  if (globLike) notices.note(`${quoted(globLike)} is taken literally; add --pattern for a glob`);
  const stop = new AbortController();
  onAbort(call.signal, () => stop.abort());
  if (flags.timeout) after(call, flags.timeout, () => stop.abort());
  const pubsub = new PubSub(await openServers(call, 'pubsub'));
  const { feed, decode } = await pubsub.subscribe(args, { pattern: flags.pattern, signal: stop.signal });
  if (!(await feed.subscribed())) {
    call.signal.throwIfAborted();
    if (flags.count === undefined)
      throw new ServerError('unreachable', '--timeout passed before the server answered');
    return Exit.timeout;
  }
  if (flags.timeout === 0) await feed.close();
  notices.aside('subscribed; Ctrl-C stops');

  const lineOf = messageLines(format, decode, {
    style: styleOf(call),
    masker: maskerFor(call, format),
    raw: flags.raw ?? false,
  });
  let remaining = flags.count ?? Infinity;
  for (let received; remaining > 0 && !stdout.failure && (received = await feed.next()); ) {
    const wanted = received.slice(0, remaining);
    remaining -= wanted.length;
    for (const chunk of inChunks(wanted, 2000)) {
      const names = (flags.names ?? isForPeople(format)) ? await pubsub.namesIn(chunk) : [];
      await stdout.write(chunk.map((message, i) => lineOf(message, names[i])).join(''));
    }
  }
  return flags.count !== undefined && remaining > 0 && !stdout.failure ? Exit.timeout : Exit.done;
}
