import { InputError } from '../support/errors.js';
import type { Invocation } from './invocation.js';

/**
 * Asks before rows that the user has not named are changed. `deed` reads `delete 2 rows in CONFIG_DB`.
 * Without a terminal, only `--yes` will do.
 */
export async function confirm(
  call: Invocation<{ yes?: true; dryRun?: true }>,
  count: number,
  deed: string,
): Promise<void> {
  if (call.flags.yes || call.flags.dryRun) return;
  const keyboard = call.keyboard();
  if (!keyboard) throw new InputError(`this would ${deed}; add --yes to go ahead, or --dry-run to see them`);
  if (count === 0) return;
  await call.notices.prompt(`${deed[0].toUpperCase()}${deed.slice(1)}? [y/N] `);
  const { createInterface } = await import('node:readline');
  const lines = createInterface({ input: keyboard, signal: call.interrupt });
  const answer = await lines[Symbol.asyncIterator]().next();
  lines.close();
  call.interrupt.throwIfAborted();
  if (!/^y(es)?$/i.test(String(answer.value).trim()))
    throw new InputError('not confirmed; nothing was written');
}
