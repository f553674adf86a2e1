import { Command } from '@commander-js/extra-typings';
import type { CallOf, Verb } from '../../invocation/verb.js';

const command = () =>
  new Command('demo')
    .summary('a guided tour on a private Redis')
    .description(
      'Start a private Redis with a small switch configuration, show dump and a live watch, and clean up. ' +
        'It needs redis-server on PATH, and touches no other server.',
    )
    .option('--serve', 'skip the tour, and keep the server up until Ctrl-C');

export const demoVerb: Verb = {
  command: command,
  examples: [
    ['swssctl demo', 'Take the tour'],
    ['swssctl demo --serve', 'Get a pretend switch to try commands on'],
  ],
  run: async (call: CallOf<typeof command>) =>
    (await import('./tour.js')).tour(call, call.flags.serve ?? false),
};
