import type { Edit, PlannedEdit } from '../model/edit.js';
import { InputError } from '../model/errors.js';
import { isListName, withoutListMark } from '../model/fields.js';
import { joinKey, parseRowNames } from '../model/key.js';
import { fromMap, type Row, toMap } from '../model/row.js';
import { findMask } from '../model/secrets.js';
import { quoted } from '../model/wording.js';
import { Exit, type Invocation } from './shared/context.js';
import {
  checkExactText,
  dryRunOption,
  type GlobalOptions,
  viaOption,
  type WriteOptions,
} from './shared/options.js';
import { CHANGE_FORMATS, chooseFormat } from './shared/reporting.js';
import { beforeWriting, Targets } from './shared/targets.js';
import { Verb } from './shared/verb.js';
import { commitAndReport, plan } from './shared/writing.js';

interface SetOptions extends WriteOptions {
  readonly replace?: boolean;
}

export function setVerb(): Verb<SetOptions> {
  return new Verb<SetOptions>('set')
    .summary('merge fields into a row')
    .description(
      'Merge fields into a row, atomically, and print what changed. With no fields, create an empty row.',
    )
    .argument('<TABLE>', "a table, or a whole Redis key such as 'PORT|Ethernet0'")
    .argument('[KEY]', 'the key, taken literally; leave it out after a whole Redis key')
    .argument('[FIELD=VALUE...]', 'FIELD@=a,b writes a list')
    .option('--replace', "remove the row's other fields; subscribers see no DEL")
    .addOption(dryRunOption())
    .addOption(viaOption())
    .examples(
      ['swssctl set PORT Ethernet0 mtu=1500', 'Change one field'],
      ['swssctl set VLAN Vlan10 dhcp_servers@=192.0.2.1,192.0.2.2', 'Write a list'],
      ["swssctl set 'VLAN_INTERFACE|Vlan20|192.0.2.129/25'", 'Create an empty row'],
    )
    .runs(setRow);
}

function parseAssignments(assignments: readonly string[]): Row {
  const values = new Map<string, string>();
  for (const assignment of assignments) {
    const at = assignment.indexOf('=');
    if (at < 0)
      throw new InputError(`${quoted(assignment)} has no '='; write FIELD=VALUE, or FIELD= for an empty value`);
    if (at === 0) throw new InputError("a field needs a name before its '='");
    const [name, value] = [assignment.slice(0, at), assignment.slice(at + 1)];
    if ((values.get(name) ?? value) !== value)
      throw new InputError(`the field ${quoted(name)} is given twice; keep one`);
    values.set(name, value);
  }
  return fromMap(values);
}

function parseEdit([first, ...rest]: readonly string[], separator: string, replace: boolean): Edit {
  const isPasted = first.includes(separator);
  // `set PORT mtu=9100` has forgotten its key, and would create a row of that name.
  if (!isPasted && (rest.length === 0 || /^[\w@.-]+=/.test(rest[0]))) {
    const pasted =
      rest.length > 0 ? `; for a key that holds '=', write ${quoted(first + separator + 'KEY')}` : '';
    throw new InputError(`the key is missing; write: set TABLE KEY FIELD=VALUE${pasted}`);
  }
  const [{ table, key }] = parseRowNames(first, isPasted ? [] : rest.slice(0, 1), separator);
  const redisKey = joinKey(table, key, separator);
  const fields = parseAssignments(rest.slice(isPasted ? 0 : 1));
  const masked = findMask(redisKey, separator, fields);
  if (masked) throw new InputError(`${masked} is a mask, not a real secret; --show-secrets shows the real one`);
  return { kind: replace ? 'replace' : 'merge', redisKey, fields };
}

/** `members=a` beside a stored `members@` is a second field, which is seldom what was meant. */
function twinNotes({ before = [], after = [] }: PlannedEdit): string[] {
  const [old, now] = [toMap(before), toMap(after)];
  return [...now.keys()].flatMap((name) => {
    const twin = isListName(name) ? withoutListMark(name) : `${name}@`;
    if (old.has(name) || !old.has(twin) || !now.has(twin)) return [];
    return `the row has ${quoted(twin)} as well as ${quoted(name)}; a list is written as FIELD@=a,b`;
  });
}

async function setRow(call: Invocation<GlobalOptions & SetOptions>): Promise<number> {
  const { args, options, messages } = call;
  checkExactText(args);
  const format = chooseFormat(call, CHANGE_FORMATS);
  const planned = await beforeWriting(async () => {
    const database = await (await Targets.open(call)).onlyDatabase('set');
    return plan(call, database, [parseEdit(args, database.separator, options.replace ?? false)]);
  });
  await commitAndReport(call, format, planned);
  if (planned.changed.length === 0) messages.aside('no change');
  for (const note of planned.changed.flatMap(twinNotes)) messages.note(note);
  return Exit.done;
}
