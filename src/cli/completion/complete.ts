import type { CommandUnknownOpts, Option } from '@commander-js/extra-typings';
import { Exit } from '../../invocation/exit-status.js';
import type { GlobalFlags } from '../../invocation/flags.js';
import type { Context } from '../../invocation/invocation.js';
import { escapeControls } from '../../support/escape.js';
import { sortNaturally } from '../../support/natural-order.js';
import { createProgram } from '../program.js';
import { liveNames } from './live-names.js';
import { forBash, splitLine } from './shell-words.js';

const FILE_ARGUMENT = /^(FILE|A|B)$/;
const FILE_OPTION = /<(FILE|PATH)>/;
const FIELD_OPTIONS = ['--field', '--ignore-field', '--value', '--where', '--for', '--fail-on'];

/** What the words before the cursor have settled. */
interface Position {
  command: CommandUnknownOpts;
  readonly args: string[];
  readonly options: Record<string, unknown>;
  /** The option whose value is being typed. */
  pending: Option | undefined;
}

function optionsOf(command: CommandUnknownOpts): Option[] {
  return [...command.options, ...(command.parent ? optionsOf(command.parent) : [])];
}

function locate(words: readonly string[]): Position {
  const position: Position = { command: createProgram()[0].command, args: [], options: {}, pending: undefined };
  const record = (option: Option, value: string): void => {
    const name = option.attributeName();
    try {
      position.options[name] = option.parseArg?.(value, position.options[name]) ?? value;
    } catch {
      // A value that is wrong gives no help with the next word.
    }
  };
  for (const word of words) {
    const { command, pending } = position;
    position.pending = undefined;
    if (pending) record(pending, word);
    else if (word.startsWith('-') && word !== '-') {
      const [, flag, value] = /^(--[^=]*|-.)=?(.*)$/s.exec(word) ?? [];
      const option = optionsOf(command).find(
        ({ long, short, required }) => required && (long === flag || short === flag),
      );
      if (option && value) record(option, value);
      else position.pending = option;
    } else {
      const subcommand = command.commands.find((candidate) => candidate.name() === word);
      if (subcommand) position.command = subcommand;
      else position.args.push(word);
    }
  }
  return position;
}

async function candidates(
  { command, args, options, pending }: Position,
  word: string,
  context: Context,
): Promise<string[] | 'files'> {
  const live = (query: Parameters<typeof liveNames>[0]): Promise<string[]> =>
    liveNames(query, options as GlobalFlags, context);
  // In a comma list, only the last item is completed.
  const listed = word.slice(0, word.lastIndexOf(',') + 1);
  const inList = (names: readonly string[]): string[] => names.map((name) => listed + name);
  const tables = async (): Promise<string[]> =>
    inList(await live({ kind: 'tables', prefix: word.slice(listed.length) }));

  if (pending) {
    if (pending.argChoices) return pending.argChoices;
    if (FILE_OPTION.test(pending.flags)) return 'files';
    if (pending.long === '--table' || pending.long === '--exclude') return tables();
    if (pending.long === '--match') return live({ kind: 'redisKeys', prefix: word });
    if (pending.long === '--namespace') return inList([...(await live({ kind: 'namespaces' })), 'all']);
    if (pending.long === '--db') {
      const names = [...(await live({ kind: 'databases' })), 'all'];
      return inList(
        /^[a-z]/.test(word.slice(listed.length))
          ? names.map((name) => name.toLowerCase().replace(/_db$/, ''))
          : names,
      );
    }
    if (!FIELD_OPTIONS.includes(pending.long ?? '') || args.length === 0) return [];
    return inList(await live({ kind: 'fields', tables: args[0], keys: args.slice(1) }));
  }
  if (word.startsWith('-')) return [...optionsOf(command).flatMap(({ long }) => long ?? []), '--help'];
  if (command.commands.length > 0) return command.commands.map((subcommand) => subcommand.name());

  const declared = command.registeredArguments;
  const argument = declared.at(args.length) ?? (declared.at(-1)?.variadic ? declared.at(-1) : undefined);
  if (argument?.argChoices) return argument.argChoices;
  const name = argument?.name() ?? '';
  if (FILE_ARGUMENT.test(name)) return 'files';
  if (name.startsWith('TABLE')) return tables();
  return name === 'KEY' ? live({ kind: 'keys', table: args[0], prefix: word }) : [];
}

/** Answers a completion script. `line` ends at the cursor. */
export async function complete(
  [shell, line = '', replaced = '']: readonly string[],
  context: Context,
): Promise<number> {
  const parsed = splitLine(line);
  const word = parsed.words[parsed.words.length - 1];
  const earlier = parsed.words
    .slice(1, -1)
    .map((text) => text.replace(/^~(?=\/)/, () => context.env.HOME ?? '~'));
  const found = await candidates(locate(earlier), word, context);
  const fitting =
    found === 'files'
      ? []
      : found.filter((name) => name !== '' && name.startsWith(word) && escapeControls(name) === name);
  const lines = sortNaturally(fitting, String).map((name) =>
    shell === 'bash' ? forBash(name, parsed, replaced) : name,
  );
  await context.stdout.write([found === 'files' ? 'files' : 'words', ...lines, ''].join('\n'));
  return Exit.done;
}
