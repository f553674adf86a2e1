import { CommanderError } from 'commander';
import type { Context } from '../commands/shared/context.js';
import type { Verb } from '../commands/shared/verb.js';
import { InputError } from '../model/errors.js';
import { allVerbs, createProgram, pathOf } from './program.js';

/** The verb to run, or the exit status if help or the version was asked for. Touches nothing else. */
export function parseCommandLine(args: readonly string[], { stdout, stderr }: Context): Verb | number {
  const program = createProgram();
  let chosen: Verb = program;
  let last: Verb = program;
  for (const verb of allVerbs(program)) {
    verb
      .exitOverride((error) => {
        last = verb;
        throw error;
      })
      .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
      .configureOutput({
        writeOut: (text) => void stdout.write(text),
        writeErr: (text) => void stderr.write(text),
        outputError: () => {},
        getOutHelpWidth: () => Math.min(stdout.columns ?? 100, 120),
        getErrHelpWidth: () => Math.min(stderr.columns ?? 100, 120),
      });
    if (verb.handler) verb.action(() => void (chosen = verb));
  }
  try {
    program.parse(args, { from: 'user' });
    return chosen;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return 0;
    if (error.code === 'commander.help') return 2;
    const reason = error.message
      .replace(/^error: /, '')
      .replace(/\n\(Did you mean (.*)\?\)$/, ' (did you mean $1?)');
    throw new InputError(`${reason.replace(/\.$/, '')}; see '${pathOf(last).join(' ')} --help'`);
  }
}
