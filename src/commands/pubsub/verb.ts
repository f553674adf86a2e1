import { asCount, asDuration } from '../shared/options.js';
import { Verb } from '../shared/verb.js';

export interface SubscribeOptions {
  readonly pattern?: boolean;
  readonly count?: number;
  readonly timeout?: number;
}

export interface PublishOptions {
  readonly force?: boolean;
}

function subscribeVerb(): Verb<SubscribeOptions> {
  return new Verb<SubscribeOptions>('subscribe')
    .summary('print the messages of channels or patterns')
    .description(
      'Print messages as they arrive. Keyspace events, producer doorbells and SONiC notifications are decoded. ' +
        'It reconnects by itself, but messages sent meanwhile are lost.',
    )
    .argument('<CHANNEL...>', 'channel names, or globs with --pattern')
    .option('-p, --pattern', 'take the channels as globs')
    .option('--count <N>', 'exit after N messages', asCount)
    .option('--timeout <DURATION>', 'exit after this long; with status 124 if --count is not met', asDuration)
    .examples(
      ['swssctl pubsub subscribe news.it', 'Follow one channel'],
      ["swssctl pubsub subscribe -p '__keyspace@4__:*'", 'See the raw keyspace events behind watch'],
    )
    .runs(async (call) => (await import('./subscribe.js')).subscribe(call));
}

function publishVerb(): Verb<PublishOptions> {
  return new Verb<PublishOptions>('publish')
    .summary('send a message and print the number of receivers')
    .description('Send a message and print the number of clients that received it. Redis stores nothing.')
    .argument('<CHANNEL>', 'the channel')
    .argument('<MESSAGE>', 'the message')
    .option(
      '--force',
      "allow a __keyspace@ or __keyevent@ channel, which SONiC's daemons take for a real change",
    )
    .examples(['swssctl pubsub publish news.it hello', 'Send a message'])
    .runs(async (call) => (await import('./publish.js')).publish(call));
}

function channelsVerb(): Verb {
  return new Verb('channels')
    .summary('list the channels and their subscriber counts')
    .description(
      'List each channel that has a subscriber, with their number. Redis does not count pattern subscribers.',
    )
    .argument('[GLOB]', 'only these channels')
    .examples(["swssctl pubsub channels '*_CHANNEL@0'", 'See which APPL_DB tables have a consumer'])
    .runs(async (call) => (await import('./channels.js')).channels(call));
}

function demoVerb(): Verb {
  return new Verb('demo')
    .summary('pub/sub and keyspace events side by side, on a private Redis')
    .description(
      'Show how pub/sub differs from keyspace events, with real traffic on a private Redis. No other server is touched.',
    )
    .examples(['swssctl pubsub demo', 'Run the demonstration'])
    .runs(async (call) => (await import('../demo/pubsub-tour.js')).pubsubTour(call));
}

export function pubsubVerb(): Verb {
  return new Verb('pubsub')
    .summary('subscribe, publish, list channels, or see how pub/sub works')
    .description(
      'Redis pub/sub: messages reach those who are subscribed at that moment, and are not stored. -d picks the server.',
    )
    .addCommand(subscribeVerb())
    .addCommand(publishVerb())
    .addCommand(channelsVerb())
    .addCommand(demoVerb())
    .examples(
      ['swssctl pubsub channels', 'See who is listening'],
      ['swssctl pubsub demo', 'See how pub/sub differs from keyspace events'],
    );
}
