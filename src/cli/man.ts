// Man pages, made from the same definitions as the help.
import type { Argument, Option } from 'commander';
import type { Verb } from '../commands/shared/verb.js';
import { allVerbs, createProgram, pathOf } from './program.js';
import { VERSION } from './version.js';

type Item = readonly [term: string, meaning: string];

const EXIT_STATUS: readonly Item[] = [
  ['0', 'Done. Also a closed pipe, an empty table, and watch --timeout without --count.'],
  ['1', 'The answer is no: a named row is absent, diff found a difference, or --fail-on held.'],
  ['2', 'Bad usage or input, or a missing confirmation. Nothing was written.'],
  ['3', 'The server is unreachable or refused. The message says whether anything was written.'],
  ['70', 'A bug in swssctl.'],
  ['74', 'The output could not be written.'],
  ['124', '--timeout passed before --count or --for was met.'],
  ['130, 143', 'Interrupted, with all pending output written.'],
];

const ENVIRONMENT: readonly Item[] = [
  ['SWSSCTL_URL', 'The server, unless --socket, --url or --ssh is given.'],
  ['REDISCLI_AUTH', 'The password, unless the URL holds one.'],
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

function page(verb: Verb, program: Verb): string {
  const path = pathOf(verb);
  const name = path.join('-');
  const isRoot = verb === program;
  const related = (isRoot ? allVerbs(program).slice(1) : [program, ...allVerbs(verb).slice(1)]).map(
    (other) => `.BR ${roff(pathOf(other).join('-'))} (1)`,
  );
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
      verb.exampleList.flatMap(([commandLine, purpose], i) => [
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
  return new Map(allVerbs(program).map((verb) => [`${pathOf(verb).join('-')}.1`, page(verb, program)]));
}
