// Man pages, made from the same definitions as the help.
import type { Argument, Option } from '@commander-js/extra-typings';
import { EXIT_STATUSES } from '../invocation/exit-status.js';
import { createProgram, type Subcommand } from './program.js';
import { VERSION } from './version.js';

type Item = readonly [term: string, meaning: string];

const EXIT_STATUS = Object.values(EXIT_STATUSES).map(([status, meaning]): Item => [String(status), meaning]);

const ENVIRONMENT: readonly Item[] = [
  ['SWSSCTL_URL', 'The server, unless --socket, --url or --ssh is given.'],
  ['REDISCLI_AUTH', 'The password, unless the URL holds one.'],
  ['SWSSCTL_DEMO', 'Set by demo --shell to its socket. No other server is then reached.'],
  ['NO_COLOR', 'Turns colour off, unless --color always is given.'],
  ['COLUMNS', 'The width of tables when the output is not a terminal.'],
  ['SWSSCTL_DEBUG', 'Adds a stack trace to an internal error.'],
];

function roff(text: string): string {
  return text.replaceAll('\\', '\\e').replaceAll('-', '\\-').replaceAll("'", '\\(aq').replace(/^\./, '\\&.');
}

function section(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [`.SH ${title}`, ...lines] : [];
}

function list(items: readonly Item[]): string[] {
  return items.flatMap(([term, meaning]) => ['.TP', `\\fB${roff(term)}\\fR`, roff(meaning)]);
}

function describe({ description, argChoices }: Argument | Option): string {
  return argChoices ? `${description} (${argChoices.join(', ')})` : description;
}

function page({ verb: { examples }, command: verb, path }: Subcommand, program: readonly Subcommand[]): string {
  const name = path.join('-');
  const isRoot = path.length === 1;
  const related = program
    .map((other) => other.path.join('-'))
    .filter((other) => other.startsWith(`${name}-`) || (!isRoot && other === path[0]))
    .map((other) => `.BR ${roff(other)} (1)`);
  const lines = [
    `.TH ${roff(name.toUpperCase())} 1 "" "swssctl ${VERSION}" "swssctl manual"`,
    '.nh',
    '.ad l',
    ...section('NAME', [`${roff(name)} \\- ${roff(verb.summary())}`]),
    ...section('SYNOPSIS', [`.B ${path.join(' ')}`, roff(verb.usage())]),
    ...section('DESCRIPTION', [roff(verb.description())]),
    ...section('COMMANDS', list(verb.commands.map((command) => [command.name(), command.summary()]))),
    ...section(
      'ARGUMENTS',
      list(verb.registeredArguments.map((argument) => [argument.name(), describe(argument)])),
    ),
    ...section(
      'OPTIONS',
      [
        ...list(verb.options.map((option) => [option.flags, describe(option)])),
        '.PP',
        isRoot ? 'These may come before or after the command.' : 'The options of\n.BR swssctl (1)\napply too.',
      ].filter((line, i) => i > 0 || line !== '.PP'),
    ),
    ...section(
      'EXAMPLES',
      examples.flatMap(([commandLine, purpose], i) => [
        ...(i > 0 ? ['.PP'] : []),
        `${roff(purpose)}:`,
        '.IP',
        roff(commandLine),
      ]),
    ),
    ...section('ENVIRONMENT', isRoot ? list(ENVIRONMENT) : []),
    ...section('EXIT STATUS', isRoot ? list(EXIT_STATUS) : []),
    ...section('SEE ALSO', [related.join(',\n')]),
  ];
  return `${lines.join('\n')}\n`;
}

/** The text of each page, by file name. */
export function manPages(): Map<string, string> {
  const program = createProgram();
  return new Map(program.map((subcommand) => [`${subcommand.path.join('-')}.1`, page(subcommand, program)]));
}
