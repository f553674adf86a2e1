import { Verb } from '../shared/verb.js';

export interface DemoOptions {
  readonly serve?: boolean;
}

export function demoVerb(): Verb<DemoOptions> {
  return new Verb<DemoOptions>('demo')
    .summary('a guided tour on a private Redis')
    .description(
      'Start a private Redis with a small switch configuration, show dump and a live watch, and clean up. ' +
        'It needs redis-server on PATH, and touches no other server.',
    )
    .option('--serve', 'skip the tour, and keep the server up until Ctrl-C')
    .examples(
      ['swssctl demo', 'Take the tour'],
      ['swssctl demo --serve', 'Get a pretend switch to try commands on'],
    )
    .runs(async (call) => (await import('./tour.js')).tour(call));
}
