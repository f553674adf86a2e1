import type { CommandUnknownOpts, Option } from '@commander-js/extra-typings';
import { delVerb } from '../commands/del.js';
import { demoVerb } from '../commands/demo/demo.js';
import { diffVerb } from '../commands/diff.js';
import { dumpVerb } from '../commands/dump.js';
import { loadVerb } from '../commands/load.js';
import { pubsubVerb } from '../commands/pubsub/pubsub.js';
import { setVerb } from '../commands/set.js';
import { tablesVerb } from '../commands/tables.js';
import { waitVerb } from '../commands/wait.js';
import { watchVerb } from '../commands/watch/watch.js';
import { withGlobalFlags } from '../invocation/flags.js';
import type { Verb } from '../invocation/verb.js';
import { completionVerb } from './completion/scripts.js';
import { VERSION } from './version.js';

const root: Verb = {
  command: () =>
    withGlobalFlags()
      .summary('watch, dump and edit the Redis databases of SONiC switches')
      .description(
        'Watch, dump and edit the Redis databases of SONiC switches. Output is for people on a terminal, and JSON lines ' +
          "in a pipe. With no address, it uses the switch's own database_config.json, else 127.0.0.1:6379.",
      )
      .version(VERSION, '-V, --version', 'print the version'),
  examples: [
    ['swssctl demo', 'Take a tour on a private Redis'],
    ['swssctl --ssh admin@leaf1 watch', "Follow a switch's configuration from your own machine"],
    ['swssctl dump PORT | jq -r .key', 'Use rows in a pipeline'],
  ],
  subverbs: [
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
  ],
};

/** A verb in its place in commander's tree. */
export interface Subcommand {
  readonly verb: Verb;
  readonly command: CommandUnknownOpts;
  /** `['swssctl', 'pubsub', 'publish']` */
  readonly path: readonly string[];
}

/** Only their names: the command's own options are what its help is read for. */
function globalOptionsInBrief(command: CommandUnknownOpts): string {
  const inherited = ({ parent }: CommandUnknownOpts): Option[] =>
    parent ? [...inherited(parent), ...parent.options] : [];
  const names = inherited(command)
    .filter(({ hidden, long }) => !hidden && long !== '--version')
    .map(({ short, long }) => (short ? `${short}/${long}` : long));
  const width = command.configureOutput().getOutHelpWidth?.() ?? 80;
  const lines = command.createHelp().boxWrap(names.join(' '), width - 2);
  return `Global options, explained by 'swssctl --help':\n${lines.replace(/^/gm, '  ')}`;
}

function build(verb: Verb, parent?: Subcommand): Subcommand[] {
  const command = verb.command();
  const examples = verb.examples.map(([commandLine, purpose]) => `  # ${purpose}\n  ${commandLine}`);
  command.addHelpText('after', `\nExamples:\n${examples.join('\n\n')}`);
  if (parent) command.addHelpText('after', () => `\n${globalOptionsInBrief(command)}`);
  parent?.command.addCommand(command);
  const built = { verb, command, path: [...(parent?.path ?? []), command.name()] };
  return [built, ...(verb.subverbs ?? []).flatMap((subverb) => build(subverb, built))];
}

/** A fresh tree: the root, and then every command below it. */
export function createProgram(): Subcommand[] {
  return build(root);
}
