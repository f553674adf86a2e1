import { InputError } from '../../model/errors.js';
import { counted } from '../../model/wording.js';
import type { Invocation } from './context.js';
import type { WriteOptions } from './options.js';

/** Asks before rows that the user has not named are deleted. Without a terminal, only `--yes` will do. */
export async function confirmDeletion(
  call: Invocation<WriteOptions>,
  count: number,
  where: string,
  part = '',
): Promise<void> {
  if (call.options.yes || call.options.dryRun) return;
  const rows = `${part}${counted(count, 'row')} ${where}`;
  if (!call.isInteractive())
    throw new InputError(`this would delete ${rows}; add --yes to go ahead, or --dry-run to see them`);
  if (count === 0) return;
  await call.messages.prompt(`Delete ${rows}? [y/N] `);
  const { createInterface } = await import('node:readline');
  const lines = createInterface({ input: call.stdin(), signal: call.signal });
  const answer = await lines[Symbol.asyncIterator]().next();
  lines.close();
  call.signal.throwIfAborted();
  if (!/^y(es)?$/i.test(String(answer.value).trim()))
    throw new InputError('not confirmed; nothing was written');
}
