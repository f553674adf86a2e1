import { type Context, Exit } from '../commands/shared/context.js';
import type { GlobalOptions } from '../commands/shared/options.js';
import { InputError, messageOf, ServerError } from '../model/errors.js';
import { escapeControls } from '../output/escape.js';
import { parseCommandLine } from './parse.js';

export function describeBug(error: unknown, env: NodeJS.ProcessEnv): string {
  const details =
    env.SWSSCTL_DEBUG && error instanceof Error ? `\n${error.stack}` : ' (SWSSCTL_DEBUG=1 adds details)';
  return `internal error: ${escapeControls(messageOf(error))}; please report it${details}`;
}

/** Runs one command line and gives its exit status. This is the one place where errors become statuses. */
export async function runCommandLine(args: readonly string[], context: Context): Promise<number> {
  const cleanups: (() => Promise<void> | void)[] = [];
  const defer = (cleanup: () => Promise<void> | void): void => void cleanups.unshift(cleanup);
  try {
    if (args[0] === '__complete')
      return await (await import('./completion/complete.js')).complete(args.slice(1), context);
    const verb = parseCommandLine(args, context);
    if (typeof verb === 'number' || !verb.handler) return typeof verb === 'number' ? verb : Exit.usage;
    const privateEnv = (): NodeJS.ProcessEnv => ({
      ...context.env,
      SWSSCTL_URL: undefined,
      REDISCLI_AUTH: undefined,
    });
    return await verb.handler({
      ...context,
      args: verb.args,
      options: verb.optsWithGlobals<GlobalOptions>(),
      defer,
      run: (inner) => runCommandLine(inner, { ...context, env: privateEnv() }),
    });
  } catch (error) {
    if (context.signal.aborted && error === context.signal.reason) return Exit.done;
    if (!(error instanceof InputError || error instanceof ServerError)) {
      void context.stderr.write(`swssctl: ${describeBug(error, context.env)}\n`);
      return Exit.internal;
    }
    context.messages.note(error.message);
    return error instanceof InputError ? Exit.usage : Exit.server;
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}
