import { Command } from '@commander-js/extra-typings';
import { Exit } from '../../invocation/exit-status.js';
import { checkExactText } from '../../invocation/flags.js';
import { openServers } from '../../invocation/opening.js';
import type { CallOf, Verb } from '../../invocation/verb.js';
import { PubSub } from '../../swss/pubsub/pubsub.js';

const command = () =>
  new Command('publish')
    .summary('send a message and print the number of receivers')
    .description('Send a message and print the number of clients that received it. Redis stores nothing.')
    .argument('<CHANNEL>', 'the channel')
    .argument('<MESSAGE>', 'the message')
    .option(
      '--force',
      "allow a __keyspace@ or __keyevent@ channel, which SONiC's daemons take for a real change",
    );

export const publishVerb: Verb = {
  command: command,
  examples: [['swssctl pubsub publish news.it hello', 'Send a message']],
  run: publish,
};

async function publish(call: CallOf<typeof command>): Promise<number> {
  const [channel, message] = call.args;
  checkExactText(call.args);
  const receivers = await new PubSub(await openServers(call, 'pubsub')).publish(channel, message, call.flags);
  await call.stdout.write(`${receivers}\n`);
  return Exit.done;
}
