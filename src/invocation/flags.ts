// Flags that several commands share.
import { Argument, Command, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { parseFieldCondition } from '../model/condition.js';
import { isBareOid } from '../model/oid.js';
import { type Choice, parseChoice } from '../model/scope.js';
import type { Selection } from '../model/selector.js';
import { FORMAT_NAMES } from '../output/format.js';
import { parseDuration } from '../support/duration.js';
import { InputError } from '../support/errors.js';
import { splitList } from '../support/glob.js';
import { refuseFileName } from '../swss/advice/hints.js';

/** Lets commander name the option in the error. */
export function parsedBy<T, Previous>(
  parse: (text: string, previous: Previous) => T,
): (text: string, previous: Previous) => T {
  return (text, previous) => {
    try {
      return parse(text, previous);
    } catch (error) {
      throw error instanceof InputError ? new InvalidArgumentError(error.text) : error;
    }
  };
}

export const asDuration = parsedBy(parseDuration);

/** A comma list. Giving the option again adds to it. */
export const asList = parsedBy((text, previous: string[] | undefined) => [
  ...(previous ?? []),
  ...splitList(text),
]);

export function asCount(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('give a whole number of at least 1');
  return Number(text);
}

/** Giving the option again adds to it. */
export function asRepeated(text: string, previous: string[] | undefined): string[] {
  return [...(previous ?? []), text];
}

const asChoice = parsedBy((text, previous: Choice) => parseChoice([previous ?? [], text].flat()));

function asSeparator(text: string): string {
  if (!/^.$/su.test(text) || '*?[]\\,'.includes(text))
    throw new InvalidArgumentError('give one character, other than * ? [ ] \\ and comma');
  return text;
}

/** The root command with the flags that every command takes. */
export function withGlobalFlags() {
  return new Command('swssctl')
    .option(
      '-d, --db <NAME|ID>',
      'database, CONFIG_DB by default; any case, _DB optional; readers take a list or all',
      asChoice,
    )
    .option('-s, --socket <PATH>', "the server's Unix socket")
    .option(
      '-u, --url <URL>',
      'redis://, rediss:// or unix://; also SWSSCTL_URL, with a password from REDISCLI_AUTH',
    )
    .option('--db-config <FILE>', 'a database_config.json or database_global.json')
    .option('-n, --namespace <NAME>', 'asic0, dpu0, ...; readers take a list or all', asChoice)
    .option('--ssh <[USER@]HOST>', 'reach a switch through OpenSSH; readers take several', asRepeated)
    .option(
      '--from <PATH>',
      'read a file, a folder, a techsupport bundle or a recording in place of a server; - is standard input; may be repeated',
      asRepeated,
    )
    .option(
      '--since <TIME>',
      "begin at this time of a recording or a saved watch, such as '2027-01-04 11:40:24'",
    )
    .option('--until <TIME>', 'end at this time of a recording or a saved watch')
    .option('--separator <CHAR>', "between table and key, for a Redis that is not SONiC's", asSeparator)
    .option('--user <NAME>', 'the ACL user, unless the URL names one')
    .option('--tls-ca <FILE>', "the authority that signed the server's certificate")
    .option('--tls-cert <FILE>', 'a client certificate')
    .option('--tls-key <FILE>', "the client certificate's private key")
    .addOption(
      new Option('-o, --output <FORMAT>', 'jsonl in a pipe, pretty or table on a terminal, by default').choices(
        [...FORMAT_NAMES, 'patch'] as const,
      ),
    )
    .option('--names', 'show the names of OIDs, as pretty and table do; diff compares ASIC objects by them')
    .option('--no-names', 'show OIDs bare')
    .option('--raw', 'fields exactly as stored: ports@, NULL')
    .addOption(
      new Option('--color <WHEN>', 'auto by default, which honours NO_COLOR').choices([
        'auto',
        'always',
        'never',
      ] as const),
    )
    .addOption(new Option('--show-secrets', 'show the secrets that pretty and table mask').conflicts('redact'))
    .option('--redact', 'mask secrets in machine formats too');
}

export type GlobalFlags = ReturnType<ReturnType<typeof withGlobalFlags>['opts']>;

export function tablesArgument() {
  return new Argument(
    '[TABLES]',
    "comma-separated globs, or a whole Redis key such as 'PORT|Ethernet0'; all by default",
  );
}

export function keysArgument() {
  return new Argument('[KEY...]', 'globs; all by default');
}

export function matchOption() {
  return new Option(
    '--match <GLOB>',
    'only whole Redis keys like this, as redis-cli keys takes them; may be repeated',
  ).argParser(asRepeated);
}

export function excludeOption() {
  return new Option('--exclude <TABLES>', 'leave these tables out; comma-separated globs').argParser(asList);
}

export function whereOption() {
  const asCondition = parsedBy((text, previous: string[] | undefined) =>
    asRepeated(parseFieldCondition(text).text, previous),
  );
  return new Option(
    '--where <COND>',
    'only rows with FIELD=VALUE, !=, ~GLOB, <N, <=N, >N or >=N; FIELD may be a glob; may be repeated',
  ).argParser(asCondition);
}

export function mentionsOption() {
  return new Option(
    '--mentions <TEXT>',
    'only rows whose key or a value holds this word, address or name; may be repeated',
  ).argParser(asRepeated);
}

export function tableOption() {
  return new Option('--table <GLOBS>', 'only these tables').argParser(asList);
}

/** From `[TABLES [KEY...]]`, `--match` and `--exclude`. */
export function selectionFrom(
  [tables, ...keys]: readonly string[],
  { match, exclude }: Pick<Selection, 'match' | 'exclude'>,
): Selection {
  refuseFileName(tables);
  if (tables !== undefined && isBareOid(tables))
    return { tables: '*', keys: [tables, ...keys], match, exclude };
  return { tables, keys: keys.length > 0 ? keys : undefined, match, exclude };
}

export function fieldOption() {
  return new Option('--field <GLOBS>', 'only these fields').argParser(asList);
}

export function ignoreFieldOption() {
  return new Option('--ignore-field <GLOBS>', 'all but these fields').argParser(asList);
}

export function dryRunOption() {
  return new Option('--dry-run', 'print what would change, and write nothing');
}

export function viaOption() {
  return new Option('--via <WAY>', 'by default, producer where a consumer listens, else table').choices([
    'table',
    'producer',
  ] as const);
}

export function yesOption() {
  return new Option('-y, --yes', 'do not ask first');
}

/** Node has already replaced any byte of an argument that is not UTF-8, and writing that would corrupt it. */
export function checkExactText(args: readonly string[]): void {
  if (args.some((arg) => arg.includes('\ufffd'))) {
    throw new InputError('an argument is not UTF-8 text; write such bytes with load, as {"base64":"..."}');
  }
}
