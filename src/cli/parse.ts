import { CommanderError } from '@commander-js/extra-typings';
import { Exit } from '../invocation/exit-status.js';
import type { Context } from '../invocation/invocation.js';
import { InputError } from '../support/errors.js';
import { createProgram, type Subcommand } from './program.js';

/** The verb to run, or the exit status if help or the version was asked for. Touches nothing else. */
export function parseCommandLine(args: readonly string[], { stdout, stderr }: Context): Subcommand | number {
  const program = createProgram();
  let [chosen] = program;
  let last = chosen;
  for (const subcommand of program) {
    subcommand.command
      .exitOverride((error) => {
        last = subcommand;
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
    if (subcommand.verb.run) subcommand.command.action(() => void (chosen = subcommand));
  }
  try {
    program[0].command.parse(args, { from: 'user' });
    return chosen;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return Exit.done;
    if (error.code === 'commander.help') return Exit.usage;
    const reason = error.message
      .replace(/^error: /, '')
      .replace(/\n\(Did you mean (.*)\?\)$/, ' (did you mean $1?)');
    throw new InputError(`${reason.replace(/\.$/, '')}; see '${last.path.join(' ')} --help'`);
  }
}
