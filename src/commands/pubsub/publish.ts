import { InputError, isFault, reworded } from '../../model/errors.js';
import { isKeyspaceChannel } from '../../model/message.js';
import { Exit, type Invocation } from '../shared/context.js';
import { checkExactText, type GlobalOptions } from '../shared/options.js';
import { openServer } from './server.js';
import type { PublishOptions } from './verb.js';

export async function publish(call: Invocation<GlobalOptions & PublishOptions>): Promise<number> {
  const [channel, message] = call.args;
  checkExactText(call.args);
  if (isKeyspaceChannel(channel) && !call.options.force) {
    throw new InputError(
      "SONiC's daemons take a message on this channel for a real change; use set or del, or add --force",
    );
  }
  const connection = await openServer(call);
  const receivers = await connection.call<number>('PUBLISH', channel, message).catch((error: unknown) => {
    const outcome = isFault(error, 'lost')
      ? 'the outcome is unknown, and the message was not sent again'
      : 'nothing was published';
    throw reworded(error, (reason) => `${reason}; ${outcome}`);
  });
  await call.stdout.write(`${receivers}\n`);
  return Exit.done;
}
