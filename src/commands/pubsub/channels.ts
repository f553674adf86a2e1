import { Command } from '@commander-js/extra-typings';
import { Exit } from '../../invocation/exit-status.js';
import { openServers } from '../../invocation/opening.js';
import { chooseFormat, LISTING_FORMATS, printCounts } from '../../invocation/printing.js';
import type { CallOf, Verb } from '../../invocation/verb.js';
import { PubSub } from '../../swss/pubsub/pubsub.js';

const command = () =>
  new Command('channels')
    .summary('list the channels and their subscriber counts')
    .description(
      'List each channel that has a subscriber, with their number. Redis does not count pattern subscribers.',
    )
    .argument('[GLOB]', 'only these channels');

export const channelsVerb: Verb = {
  command: command,
  examples: [["swssctl pubsub channels '*_CHANNEL@0'", 'See which APPL_DB tables have a consumer']],
  run: channels,
};

async function channels(call: CallOf<typeof command>): Promise<number> {
  const format = chooseFormat(call, LISTING_FORMATS);
  const listed = await new PubSub(await openServers(call, 'pubsub')).channels(call.args[0]);
  if (listed.length === 0) call.notices.aside('no channel has a subscriber');
  const records = listed.map(({ channel, subscribers }) => ({ names: { channel }, counts: { subscribers } }));
  await printCounts(call, format, records);
  return Exit.done;
}
