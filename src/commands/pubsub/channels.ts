import { listChannels } from '../../redis/channels.js';
import { Exit, type Invocation } from '../shared/context.js';
import { writeCounts } from '../shared/listing-output.js';
import type { GlobalOptions } from '../shared/options.js';
import { chooseFormat, LISTING_FORMATS } from '../shared/reporting.js';
import { openServer } from './server.js';

export async function channels(call: Invocation<GlobalOptions>): Promise<number> {
  const format = chooseFormat(call, LISTING_FORMATS);
  const listed = await listChannels(await openServer(call), call.args[0]);
  if (listed.length === 0) call.messages.aside('no channel has a subscriber');
  await writeCounts(
    call,
    format,
    listed.map(({ channel, subscribers }) => ({ names: { channel }, count: subscribers })),
    'subscribers',
  );
  return Exit.done;
}
