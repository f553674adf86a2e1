import { Command } from '@commander-js/extra-typings';
import type { Invocation } from '../../invocation/invocation.js';
import type { Verb } from '../../invocation/verb.js';
import { channelsVerb } from './channels.js';
import { publishVerb } from './publish.js';
import { subscribeVerb } from './subscribe.js';

const demoCommand = () =>
  new Command('demo')
    .summary('pub/sub, keyspace events and the producer protocol, on a private Redis')
    .description(
      'Show the three ways that SONiC passes news through Redis, with real traffic on a private Redis. No other server is touched.',
    );

const demoVerb: Verb = {
  command: demoCommand,
  examples: [['swssctl pubsub demo', 'Run the demonstration']],
  run: async (call: Invocation) => (await import('../demo/pubsub-tour.js')).pubsubTour(call),
};

const command = () =>
  new Command('pubsub')
    .summary('subscribe, publish, list channels, or see how pub/sub works')
    .description(
      'Redis pub/sub: messages reach those who are subscribed at that moment, and are not stored. -d picks the server.',
    );

export const pubsubVerb: Verb = {
  command: command,
  examples: [
    ['swssctl pubsub channels', 'See who is listening'],
    ['swssctl pubsub demo', 'See how pub/sub differs from keyspace events'],
  ],
  subverbs: [subscribeVerb, publishVerb, channelsVerb, demoVerb],
};
