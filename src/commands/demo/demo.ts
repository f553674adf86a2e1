import { Command, Option } from '@commander-js/extra-typings';
import type { CallOf, Verb } from '../../invocation/verb.js';

const command = () =>
  new Command('demo')
    .summary('a guided tour on a private Redis')
    .description(
      'Start a private Redis that holds a small made-up switch, show dump and a live watch, and clean up. ' +
        'It needs redis-server on PATH, and touches no other server.',
    )
    .addOption(
      new Option(
        '--shell',
        'skip the tour, and start a shell in which swssctl points at that switch',
      ).conflicts('serve'),
    )
    .option('--serve', 'skip the tour, and keep the server up until Ctrl-C');

export const demoVerb: Verb = {
  command: command,
  examples: [
    ['swssctl demo', 'Take the tour'],
    ["echo 'swssctl dump PORT' | swssctl demo --shell", 'Try a command on the made-up switch'],
    ['swssctl demo --serve', 'Keep that switch up for several terminals'],
  ],
  run: async (call: CallOf<typeof command>) => (await import('./tour.js')).tour(call, call.flags),
};
