import type { Command } from 'commander';
import { delVerb } from '../commands/del.js';
import { demoVerb } from '../commands/demo/verb.js';
import { diffVerb } from '../commands/diff/verb.js';
import { dumpVerb } from '../commands/dump.js';
import { loadVerb } from '../commands/load/verb.js';
import { pubsubVerb } from '../commands/pubsub/verb.js';
import { setVerb } from '../commands/set.js';
import { globalOptions } from '../commands/shared/options.js';
import { Verb } from '../commands/shared/verb.js';
import { tablesVerb } from '../commands/tables.js';
import { waitVerb } from '../commands/wait/verb.js';
import { watchVerb } from '../commands/watch/verb.js';
import { completionVerb } from './completion/verb.js';
import { VERSION } from './version.js';

export function createProgram(): Verb {
  const program = new Verb('swssctl')
    .summary('watch, dump and edit the Redis databases of SONiC switches')
    .description(
      'Watch, dump and edit the Redis databases of SONiC switches. Output is for people on a terminal, and JSON lines ' +
        "in a pipe. With no address, it uses the switch's own database_config.json, else 127.0.0.1:6379.",
    )
    .version(VERSION, '-V, --version', 'print the version')
    .examples(
      ['swssctl demo', 'Take a tour on a private Redis'],
      ['swssctl --ssh admin@leaf1 watch', "Follow a switch's configuration from your own machine"],
      ['swssctl dump PORT | jq -r .key', 'Use rows in a pipeline'],
    );
  for (const option of globalOptions()) program.addOption(option);
  const verbs = [
    watchVerb,
    dumpVerb,
    setVerb,
    delVerb,
    pubsubVerb,
    tablesVerb,
    waitVerb,
    loadVerb,
    diffVerb,
    demoVerb,
    completionVerb,
  ];
  for (const verb of verbs) program.addCommand(verb());
  return program;
}

/** A command and all those below it. */
export function allVerbs(command: Command): Verb[] {
  return [command as Verb, ...command.commands.flatMap(allVerbs)];
}

/** `['swssctl', 'pubsub', 'publish']` */
export function pathOf(verb: Verb): string[] {
  return [...(verb.parent ? pathOf(verb.parent as Verb) : []), verb.name()];
}
