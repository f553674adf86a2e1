import { Exit } from '../invocation/exit-status.js';
import type { GlobalFlags } from '../invocation/flags.js';
import type { Context, Invocation } from '../invocation/invocation.js';
import { writeFragment } from '../invocation/printing.js';
import { type Notices, showable } from '../output/notices.js';
import { InputError, messageOf, SwssError } from '../support/errors.js';
import { WriteInterrupted } from '../swss/write/store-writer.js';
import { parseCommandLine } from './parse.js';
import type { Subcommand } from './program.js';

/** Ready to be written as it is, because the process may be in no state for more. */
export function describeBug(error: unknown, env: NodeJS.ProcessEnv, notices?: Notices): string {
  const stack = env.SWSSCTL_DEBUG && error instanceof Error ? error.stack?.split('\n') : undefined;
  const headline = `internal error: ${messageOf(error)}; please report it${stack ? '' : ' (SWSSCTL_DEBUG=1 adds details)'}`;
  const render = (line: string): string => notices?.render(line) ?? showable(line);
  return [headline, ...(stack ?? [])].map(render).join('\n');
}

/** Runs one command line and gives its exit status. This is the one place where errors become statuses. */
export async function runCommandLine(args: readonly string[], context: Context): Promise<number> {
  const cleanups: (() => Promise<void> | void)[] = [];
  const defer = (cleanup: () => Promise<void> | void): void => void cleanups.unshift(cleanup);
  let parsed: Subcommand | undefined;
  try {
    if (args[0] === '__complete')
      return await (await import('./completion/complete.js')).complete(args.slice(1), context);
    context.notices.maskArguments(args);
    const chosen = parseCommandLine(args, context);
    if (typeof chosen === 'number') return chosen;
    const { verb, command } = (parsed = chosen);
    if (chosen.fault) throw chosen.fault;
    const privateEnv = (): NodeJS.ProcessEnv => ({
      ...context.env,
      SWSSCTL_URL: undefined,
      SWSSCTL_DEMO: undefined,
      REDISCLI_AUTH: undefined,
    });
    const call: Invocation = {
      ...context,
      args: command.args,
      flags: command.optsWithGlobals() as GlobalFlags,
      defer,
      run: (inner, changes) => runCommandLine(inner, { ...context, env: privateEnv(), ...changes }),
    };
    if (call.flags.showSecrets) context.notices.showSecrets();
    // Each verb's `run` is typed by the command that has just parsed these flags.
    return (await verb.run?.(call as never)) ?? Exit.usage;
  } catch (error) {
    if (parsed?.verb.claimsWhole) await writeFragment(context, args);
    if (error instanceof WriteInterrupted) context.notices.note(error.message);
    if (
      context.signal.aborted &&
      (error === context.signal.reason ||
        error === context.interrupt.reason ||
        error instanceof WriteInterrupted)
    )
      return Exit.done;
    if (!(error instanceof SwssError)) {
      void context.stderr.write(`swssctl: ${describeBug(error, context.env, context.notices)}\n`);
      return Exit.internal;
    }
    context.notices.note(error.text);
    return error instanceof InputError ? Exit.usage : Exit.server;
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}
