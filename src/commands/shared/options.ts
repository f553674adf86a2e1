// Options that several commands share.
import { Argument, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../../model/duration.js';
import { InputError } from '../../model/errors.js';
import { splitList } from '../../model/glob.js';
import { FORMAT_NAMES, type FormatName } from '../../output/format.js';
import type { ColorChoice } from '../../output/style.js';
import type { Via } from '../../swss/write/producer.js';

export interface GlobalOptions {
  readonly db?: string;
  readonly socket?: string;
  readonly url?: string;
  readonly dbConfig?: string;
  readonly namespace?: string;
  readonly ssh?: readonly string[];
  readonly separator?: string;
  readonly user?: string;
  readonly tlsCa?: string;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly output?: FormatName;
  readonly raw?: boolean;
  readonly color?: ColorChoice;
  readonly showSecrets?: boolean;
  readonly redact?: boolean;
}

export interface FieldOptions {
  readonly field?: readonly string[];
  readonly ignoreField?: readonly string[];
}

export interface WriteOptions {
  readonly dryRun?: boolean;
  readonly via?: Via;
  readonly yes?: boolean;
}

/** Lets commander name the option in the error. */
export function parsedBy<T, Previous>(
  parse: (text: string, previous: Previous) => T,
): (text: string, previous: Previous) => T {
  return (text, previous) => {
    try {
      return parse(text, previous);
    } catch (error) {
      throw error instanceof InputError ? new InvalidArgumentError(error.message) : error;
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

function asJoinedList(text: string, previous: string | undefined): string {
  return previous === undefined ? text : `${previous},${text}`;
}

function asSeparator(text: string): string {
  if (!/^.$/su.test(text) || '*?[]\\,'.includes(text))
    throw new InvalidArgumentError('give one character, other than * ? [ ] \\ and comma');
  return text;
}

export function globalOptions(): Option[] {
  return [
    new Option(
      '-d, --db <NAME|ID>',
      'database, CONFIG_DB by default; any case, _DB optional; readers take a list or all',
    ).argParser(asJoinedList),
    new Option('-s, --socket <PATH>', "the server's Unix socket"),
    new Option(
      '-u, --url <URL>',
      'redis://, rediss:// or unix://; also SWSSCTL_URL, with a password from REDISCLI_AUTH',
    ),
    new Option('--db-config <FILE>', 'a database_config.json or database_global.json'),
    new Option('-n, --namespace <NAME>', 'asic0, dpu0, ...; readers take a list or all').argParser(
      asJoinedList,
    ),
    new Option('--ssh <[USER@]HOST>', 'reach a switch through OpenSSH; readers take several').argParser(
      (host, previous: string[] | undefined) => [...(previous ?? []), host],
    ),
    new Option('--separator <CHAR>', "between table and key, for a Redis that is not SONiC's").argParser(
      asSeparator,
    ),
    new Option('--user <NAME>', 'the ACL user, unless the URL names one'),
    new Option('--tls-ca <FILE>', "the authority that signed the server's certificate"),
    new Option('--tls-cert <FILE>', 'a client certificate'),
    new Option('--tls-key <FILE>', "the client certificate's private key"),
    new Option('-o, --output <FORMAT>', 'jsonl in a pipe, pretty or table on a terminal, by default').choices(
      FORMAT_NAMES,
    ),
    new Option('--raw', 'fields exactly as stored: ports@, NULL'),
    new Option('--color <WHEN>', 'auto by default, which honours NO_COLOR').choices([
      'auto',
      'always',
      'never',
    ]),
    new Option('--show-secrets', 'show the secrets that pretty and table mask').conflicts('redact'),
    new Option('--redact', 'mask secrets in machine formats too'),
  ];
}

export function tablesArgument(): Argument {
  return new Argument(
    '[TABLES]',
    "comma-separated globs, or a whole Redis key such as 'PORT|Ethernet0'; all by default",
  );
}

export function keysArgument(): Argument {
  return new Argument('[KEY...]', 'globs; all by default');
}

export function fieldOption(): Option {
  return new Option('--field <GLOBS>', 'only these fields').argParser(asList);
}

export function ignoreFieldOption(): Option {
  return new Option('--ignore-field <GLOBS>', 'all but these fields').argParser(asList);
}

export function dryRunOption(): Option {
  return new Option('--dry-run', 'print what would change, and write nothing');
}

export function viaOption(): Option {
  return new Option('--via <WAY>', 'by default, producer where a consumer listens, else table').choices([
    'table',
    'producer',
  ]);
}

export function yesOption(): Option {
  return new Option('-y, --yes', 'do not ask before deleting');
}

/** Node has already replaced any byte of an argument that is not UTF-8, and writing that would corrupt it. */
export function checkExactText(args: readonly string[]): void {
  if (args.some((arg) => arg.includes('\ufffd'))) {
    throw new InputError('an argument is not UTF-8 text; write such bytes with load, as {"base64":"..."}');
  }
}
