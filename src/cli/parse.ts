import { CommanderError } from '@commander-js/extra-typings';
import { Exit } from '../invocation/exit-status.js';
import type { Context } from '../invocation/invocation.js';
import { InputError } from '../support/errors.js';
import { createProgram, type Subcommand } from './program.js';

/** Words from redis-cli and other tools. By spelling alone, `get` would lead to `set`, which writes. */
const HABITS: Record<string, readonly string[]> = {
  dump: ['get', 'hget', 'hgetall', 'show', 'cat'],
  'dump -o keys': ['keys', 'scan'],
  tables: ['ls', 'list'],
  watch: ['monitor', 'tail', 'follow'],
  set: ['hset', 'hmset', 'put'],
  del: ['rm', 'delete', 'hdel'],
  'pubsub subscribe': ['subscribe', 'psubscribe'],
  'pubsub publish': ['publish'],
};

function reasonFor({ code, message }: CommanderError, { command }: Subcommand): string {
  const word = code === 'commander.unknownCommand' && !command.parent ? command.args[0] : '';
  const meant = Object.keys(HABITS).find((name) => HABITS[name].includes(word.toLowerCase()));
  if (meant) return `unknown command '${word}' (did you mean ${meant}?)`;
  return message
    .replace(/^error: /, '')
    .replace(/\n\(Did you mean (.*)\?\)$/, ' (did you mean $1?)')
    .replace(/\.$/, '');
}

/** The verb to run, or what is wrong with its line. The exit status if help or the version was asked for. */
export function parseCommandLine(
  args: readonly string[],
  { stdout, stderr }: Context,
): (Subcommand & { readonly fault?: InputError }) | number {
  const program = createProgram();
  let [chosen] = program;
  let last = chosen;
  for (const subcommand of program) {
    subcommand.command
      .exitOverride((error) => {
        last = subcommand;
        throw error;
      })
      .configureHelp({ subcommandTerm: (command) => command.name() })
      .configureOutput({
        writeOut: (text) => void stdout.write(text),
        writeErr: (text) => void stderr.write(text),
        outputError: () => {},
        getOutHelpWidth: () => Math.min(stdout.columns ?? 100, 120),
        getErrHelpWidth: () => Math.min(stderr.columns ?? 100, 120),
      });
    if (subcommand.verb.run) subcommand.command.action(() => void (chosen = subcommand));
  }
  try {
    program[0].command.parse(args, { from: 'user' });
    return chosen;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return Exit.done;
    if (error.code === 'commander.help') return Exit.usage;
    const fault = new InputError(`${reasonFor(error, last)}; see '${last.path.join(' ')} --help'`);
    // The root reads the global options first, and may fail before it has come to the command's name.
    const named = args.map((arg) => program.find(({ path }) => path.length === 2 && path[1] === arg));
    return { ...((last.command.parent ? last : named.find(Boolean)) ?? last), fault };
  }
}
