import { inChunks } from '../../model/collections.js';
import { ServerError } from '../../model/errors.js';
import { decodeMessage, type Message } from '../../model/message.js';
import { quoted } from '../../model/wording.js';
import {
  type DecodedMessage,
  maskMessage,
  messageJsonLine,
  messagePrettyLine,
  messageTsvLine,
} from '../../output/pubsub.js';
import { MessageStream } from '../../swss/message-stream.js';
import { Exit, type Invocation } from '../shared/context.js';
import { after, onAbort } from '../shared/following.js';
import type { GlobalOptions } from '../shared/options.js';
import { chooseFormat, maskerFor, STREAM_FORMATS, styleOf } from '../shared/reporting.js';
import { Targets } from '../shared/targets.js';
import type { SubscribeOptions } from './verb.js';

export async function subscribe(call: Invocation<GlobalOptions & SubscribeOptions>): Promise<number> {
  const { args, options, messages, stdout } = call;
  const format = chooseFormat(call, STREAM_FORMATS);
  const targets = await Targets.open(call);
  const database = await targets.onlyDatabase('pubsub');
  const catalog = await targets.switches[0].catalog(database.place.namespace);
  const style = styleOf(call);
  const masker = maskerFor(call, format);
  const print =
    format === 'jsonl'
      ? messageJsonLine
      : format === 'tsv'
        ? messageTsvLine
        : (item: DecodedMessage) => messagePrettyLine(item, style);
  const line = (received: Message): string => {
    const item = {
      received,
      decoded: options.raw && !masker ? undefined : decodeMessage(received, catalog, options.separator),
    };
    const shown = masker ? maskMessage(item, masker) : item;
    return print(options.raw ? { ...shown, decoded: undefined } : shown);
  };

  const stream = new MessageStream(database.instance, {
    names: args,
    asPatterns: options.pattern ?? false,
    notice: messages.note,
  });
  call.defer(() => stream.close());
  onAbort(call.signal, () => void stream.close());
  if (options.timeout) after(call, options.timeout, () => void stream.close());
  const globLike = options.pattern ? undefined : args.find((name) => /[*?]/.test(name));
  if (globLike) messages.note(`${quoted(globLike)} is taken literally; add --pattern for a glob`);
  if (!(await stream.subscribed())) {
    call.signal.throwIfAborted();
    if (options.count === undefined)
      throw new ServerError('unreachable', '--timeout passed before the server answered');
    return Exit.timeout;
  }
  if (options.timeout === 0) await stream.close();
  messages.aside('subscribed; Ctrl-C stops');

  let remaining = options.count ?? Infinity;
  for (let received; remaining > 0 && !stdout.failure && (received = await stream.next()); ) {
    const wanted = received.slice(0, remaining);
    remaining -= wanted.length;
    for (const chunk of inChunks(wanted, 2000)) await stdout.write(chunk.map(line).join(''));
  }
  return options.count !== undefined && remaining > 0 ? Exit.timeout : Exit.done;
}
