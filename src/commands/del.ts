import { deletion, type Edit } from '../model/edit.js';
import { InputError } from '../model/errors.js';
import { escapeGlob } from '../model/glob.js';
import { joinKey, parseRowNames, splitKey } from '../model/key.js';
import { sortNaturally } from '../model/natural-order.js';
import { mention } from '../model/secrets.js';
import { Selector } from '../model/selector.js';
import { quoted } from '../model/wording.js';
import type { Database } from '../swss/database.js';
import { collect, listRowKeys } from '../swss/listing.js';
import { confirmDeletion } from './shared/confirm.js';
import { Exit, type Invocation } from './shared/context.js';
import {
  asList,
  checkExactText,
  dryRunOption,
  type GlobalOptions,
  viaOption,
  type WriteOptions,
  yesOption,
} from './shared/options.js';
import { CHANGE_FORMATS, chooseFormat } from './shared/reporting.js';
import { beforeWriting, Targets } from './shared/targets.js';
import { Verb } from './shared/verb.js';
import { commitAndReport, plan } from './shared/writing.js';

interface DelOptions extends WriteOptions {
  readonly field?: readonly string[];
  readonly glob?: boolean;
  readonly all?: boolean;
  readonly missingOk?: boolean;
}

type Call = Invocation<GlobalOptions & DelOptions>;

export function delVerb(): Verb<DelOptions> {
  return new Verb<DelOptions>('del')
    .summary('delete rows or fields')
    .description(
      'Delete rows, or fields of rows, and print what changed. A row that loses its last field stays, as an empty row. ' +
        'The status is 1 if a named row is absent; the other rows are still deleted.',
    )
    .argument('<TABLE>', "a table, or a whole Redis key such as 'PORT|Ethernet0'")
    .argument('[KEY...]', 'keys, taken literally')
    .option('--field <NAMES>', 'delete only these comma-separated fields', asList)
    .option('--glob', 'take the table and keys as globs; asks first')
    .option('--all', 'every row of the table; asks first')
    .addOption(yesOption())
    .option('--missing-ok', 'a row that is absent is no error')
    .addOption(dryRunOption())
    .addOption(viaOption())
    .examples(
      ['swssctl del VLAN Vlan20', 'Delete a row'],
      ['swssctl del PORT Ethernet0 --field description', 'Delete a field'],
      ["swssctl del VLAN_MEMBER 'Vlan10|*' --glob --dry-run", 'See what a glob would delete'],
    )
    .runs(deleteRows);
}

async function findKeys({ args, options, signal }: Call, database: Database): Promise<string[]> {
  const { separator } = database;
  const [first, ...rest] = args;
  const names = parseRowNames(first, rest, separator);
  if (options.all && names.length > 0) throw new InputError('--all deletes a whole table, so it takes no keys');
  if (!options.all && names.length === 0)
    throw new InputError('the key is missing; name the rows, or give --all for the whole table');
  if (!options.glob && !options.all)
    return [...new Set(names.map(({ table, key }) => joinKey(table, key, separator)))];
  const selector = options.glob ? Selector.parse(args, separator) : Selector.ofTables([first], separator);
  return sortNaturally(await collect(listRowKeys(database, selector), signal), String);
}

async function deleteRows(call: Call): Promise<number> {
  const { args, options, messages } = call;
  checkExactText(args);
  const format = chooseFormat(call, CHANGE_FORMATS);
  const targets = await Targets.open(call);
  const database = await beforeWriting(() => targets.onlyDatabase('del'));
  const { separator } = database;
  const redisKeys = await beforeWriting(() => findKeys(call, database));
  const isRange = options.glob || options.all;
  const hintFor = async (selection: readonly string[]): Promise<string> => {
    const hint = await (await import('./shared/hints.js')).nearMissHint(
      targets.switches[0],
      database,
      selection,
    );
    return hint ? `; ${hint}` : '';
  };

  if (isRange) {
    if (redisKeys.length === 0) messages.note(`nothing matches${await hintFor(args)}`);
    const tables = new Set(redisKeys.map((redisKey) => splitKey(redisKey, separator).table));
    const where = `in ${database.name} ${[...tables].join(', ')}`.trimEnd();
    await confirmDeletion(call, redisKeys.length, where, options.field && `${options.field.join(', ')} from `);
  }
  // Planned only now, so that the rows are read after the user has answered.
  const toEdit = (redisKey: string): Edit =>
    options.field ? { kind: 'trim', redisKey, fields: [], remove: options.field } : deletion(redisKey);
  const planned = await beforeWriting(() => plan(call, database, redisKeys.map(toEdit)));
  await commitAndReport(call, format, planned);

  const absent =
    isRange || options.missingOk
      ? []
      : planned.unchanged.filter(({ before }) => !before).map(({ edit }) => edit.redisKey);
  if (absent.length === 0) {
    if (planned.changed.length === 0 && redisKeys.length > 0) messages.aside('no change');
    return Exit.done;
  }
  const hint = /[*?]/.test(absent[0])
    ? '; keys are literal here, so add --glob for a pattern'
    : await hintFor([escapeGlob(absent[0])]);
  messages.note(
    `no row ${absent.map((redisKey) => quoted(mention(redisKey, separator))).join(', ')} in ${database.name}${hint}`,
  );
  return Exit.no;
}
