import { Option } from 'commander';
import type { Change } from '../model/change.js';
import { toBytes } from '../model/bytes.js';
import { InputError } from '../model/errors.js';
import { FieldFilter } from '../model/field-filter.js';
import { fieldText } from '../model/fields.js';
import { sortIntoTables } from '../model/natural-order.js';
import { Masker } from '../model/secrets.js';
import { Selector } from '../model/selector.js';
import { counted, quoted } from '../model/wording.js';
import { escapeControls } from '../output/escape.js';
import { FORMAT_NAMES, type FormatName } from '../output/format.js';
import type { Database } from '../swss/database.js';
import { listRows } from '../swss/listing.js';
import { Exit, type Invocation } from './shared/context.js';
import {
  type FieldOptions,
  fieldOption,
  type GlobalOptions,
  ignoreFieldOption,
  keysArgument,
  tablesArgument,
} from './shared/options.js';
import { chooseFormat, openReport } from './shared/reporting.js';
import { isSeveral, Targets } from './shared/targets.js';
import { Verb } from './shared/verb.js';

interface DumpOptions extends FieldOptions {
  readonly sort?: boolean;
  readonly value?: string;
}

type Call = Invocation<GlobalOptions & DumpOptions>;

const FORMATS: readonly FormatName[] = ['table', ...FORMAT_NAMES.filter((name) => name !== 'table')];

export function dumpVerb(): Verb<DumpOptions> {
  return new Verb<DumpOptions>('dump')
    .summary('the rows now')
    .description(
      'Print the rows. They are read in small batches, so a dump is not a snapshot. The status is 1 if a named row is absent.',
    )
    .addArgument(tablesArgument())
    .addArgument(keysArgument())
    .addOption(fieldOption())
    .addOption(ignoreFieldOption())
    .option('--sort', 'natural order in jsonl, tsv and redis-dump; the other formats always sort')
    .addOption(
      new Option('--value <FIELD>', "print only this field's bare value, a line for each row").conflicts([
        'field',
        'ignoreField',
      ]),
    )
    .examples(
      ['swssctl dump PORT', 'Show a table'],
      ['swssctl dump PORT Ethernet0 --value mtu', 'Get one value, for $(...)'],
      ['swssctl dump -o config', 'Print CONFIG_DB as a config_db.json'],
      ["swssctl -d all dump '*' Ethernet0 -o tsv", 'Find a port in every database'],
    )
    .runs((call) => (call.options.value === undefined ? dumpRows(call) : dumpValues(call, call.options.value)));
}

/** Hands each batch of rows to `take`, and gives the exit status. */
async function readSelection(
  call: Call,
  targets: Targets,
  withTtl: boolean,
  take: (rows: Change[]) => Promise<void> | void,
): Promise<number> {
  const { args, messages, signal } = call;
  const named = new Map<string, boolean>();
  let total = 0;
  let explain: (() => Promise<string | undefined>) | undefined;
  let first: Database | undefined;
  await targets.forEachDatabase(async (database, device) => {
    const selector = Selector.parse(args, database.separator);
    for (const key of selector.namedKeys) named.set(key, named.get(key) ?? false);
    for await (const rows of listRows(database, selector, { withTtl })) {
      signal.throwIfAborted();
      total += rows.length;
      if (named.size > 0) for (const { key } of rows) if (named.has(key)) named.set(key, true);
      await take(rows);
    }
    first ??= database;
    explain ??= async () => (await import('./shared/hints.js')).nearMissHint(device, database, args);
  });
  if (targets.status !== Exit.done || !first) return targets.status;

  const hint = total === 0 ? await explain?.() : undefined;
  const table = args[0]?.split(first.separator)[0];
  const masker = new Masker({ flagChanges: false });
  const absent = [...named].filter(([, found]) => !found).map(([key]) => quoted(masker.key({ table, key })));
  if (absent.length > 0) {
    messages.note(
      `no row ${absent.join(', ')} in ${targets.areSeveral ? '' : `${first.name} `}${table}${hint ? `; ${hint}` : ''}`,
    );
    return Exit.no;
  }
  if (hint) messages.note(`nothing matches: ${hint}`);
  else if (total === 0) messages.aside('no rows');
  return Exit.done;
}

async function dumpRows(call: Call): Promise<number> {
  const { options, messages, stdout } = call;
  const format = chooseFormat(call, FORMATS);
  const targets = await Targets.open(call);
  const isFile = format === 'config' || format === 'redis-dump';
  const multiAsic = format === 'config' && isSeveral(options.namespace);
  if (
    isFile &&
    (targets.switches.length > 1 || isSeveral(options.db) || (isSeveral(options.namespace) && !multiAsic))
  ) {
    throw new InputError(`a ${format} file holds one database of one switch; use -o jsonl for several`);
  }
  const namespaces = multiAsic
    ? (await targets.select(targets.switches[0])).map(({ place }) => place)
    : undefined;
  const report = await openReport(call, format, {
    labelled: targets.areSeveral,
    sort: options.sort || format === 'pretty',
    namespaces,
  });
  const filter = new FieldFilter(options.field, options.ignoreField);
  const view = { raw: options.raw ?? false, unchanged: true };
  let count = 0;
  const status = await readSelection(call, targets, format === 'redis-dump', (rows) => {
    count += rows.length;
    if (!(stdout.isTerminal && report.streams)) messages.progress(() => `read ${counted(count, 'row')}`);
    return report.add(filter.isActive ? rows.flatMap((row) => filter.view(row, view) ?? []) : rows);
  });
  messages.endProgress();
  // A config file that lacks a namespace would look complete.
  if (!(isFile && status === Exit.server)) await report.end(call.signal);
  return status;
}

async function dumpValues(call: Call, field: string): Promise<number> {
  const { options, messages, stdout } = call;
  if (options.output) throw new InputError('--value prints bare values, so it cannot go with -o');
  const masker =
    options.redact || (stdout.isTerminal && !options.showSecrets)
      ? new Masker({ flagChanges: false })
      : undefined;
  const found: Change[] = [];
  const status = await readSelection(call, await Targets.open(call), false, (rows) => {
    for (const change of rows) {
      const value = fieldText(change.row ?? [], field);
      if (value !== undefined)
        found.push({ ...change, row: masker?.fields(change.table, [field, value]) ?? [field, value] });
    }
  });
  messages.endProgress();
  const values = sortIntoTables(found)
    .flat()
    .map(({ row = [] }) => row[1]);
  await stdout.write(
    toBytes(values.map((value) => `${stdout.isTerminal ? escapeControls(value) : value}\n`).join('')),
  );
  if (status !== Exit.done || values.length > 0) return status;
  messages.note(`no selected row has the field ${quoted(field)}`);
  return Exit.no;
}
