// Each side of a diff is some view of true rows. Whatever it hides, applying the difference does no harm.
import { ok } from 'node:assert';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import fc from 'fast-check';
import jsonPatch from 'fast-json-patch';
import { compare, connect, diff, filterFields, InputError, open, planLoad, Table } from 'swssctl';
import { SEEDED } from '../support/arbitraries.js';
import { folderFor } from '../support/cli.js';
import { redisDump } from '../support/files.js';
import { seed, serverFor } from '../support/server.js';

const FIELDS = ['a', 'b', 'passkey'];
const KEYS = ['T|1', 'T|2', 'U|1', 'SNMP_COMMUNITY|public'];
const plain = { noNullPrototype: true };
const rows = fc.dictionary(
  fc.constantFrom(...KEYS),
  fc.dictionary(fc.constantFrom(...FIELDS), fc.constantFrom('1', '2'), { minKeys: 1, ...plain }),
  plain,
);
const view = fc.constantFrom('live', 'whole', 'filtered', 'filtered', 'redacted', 'bundle');
const filter = fc.constantFrom({ fields: ['a'] }, { fields: ['a', 'passkey'] }, { ignoreFields: ['b'] });
const chain = fc.record({ a: rows, b: rows, views: fc.tuple(view, view), filter, namesFilter: fc.boolean() });

const isCommunity = (key) => key.startsWith('SNMP');
const isChosen = ({ fields, ignoreFields }, name) => fields?.includes(name) ?? !ignoreFields?.includes(name);
const masked = (fields) => ('passkey' in fields ? { ...fields, passkey: '****' } : fields);

/** Saves the rows of a database as a view shows them, and opens that. */
async function openView(kind, database, truth, choice, folder) {
  if (kind === 'live') return database;
  mkdirSync(join(folder, 'dump'), { recursive: true });
  if (kind === 'bundle') {
    const kept = Object.entries(truth).flatMap(([key, fields]) =>
      isCommunity(key) ? [] : [[key, masked(fields)]],
    );
    writeFileSync(join(folder, 'dump/CONFIG_DB.json'), redisDump(Object.fromEntries(kept)));
    return open({ from: folder });
  }
  const redacted = (tuple) => ({
    ...tuple,
    key: isCommunity(tuple.table) ? '****' : tuple.key,
    fields: masked(tuple.fields),
  });
  let text = '';
  for await (const tuple of new Table(database, {}).tuples(filterFields(kind === 'filtered' ? choice : {})))
    text += `${JSON.stringify(kind === 'redacted' ? redacted(tuple) : tuple)}\n`;
  writeFileSync(join(folder, 'saved'), text);
  return open({ from: join(folder, 'saved') });
}

function asConfig(truth) {
  const config = {};
  for (const [redisKey, fields] of Object.entries(truth)) {
    const [table, key] = redisKey.split('|');
    (config[table] ??= {})[key] = { ...fields };
  }
  return config;
}

const fromConfig = (config) =>
  Object.fromEntries(
    Object.entries(config).flatMap(([table, own]) =>
      Object.entries(own).map(([key, row]) => [`${table}|${key}`, row]),
    ),
  );

/** The rows after a patch. One that does not apply is refused whole, as by `config apply-patch`. */
function patched(truth, patch) {
  try {
    return fromConfig(jsonPatch.applyPatch(asConfig(truth), patch, true).newDocument);
  } catch (error) {
    if (error.name !== 'OPERATION_PATH_CANNOT_ADD') throw error;
    return undefined;
  }
}

function check({ a, b, views, filter: choice, namesFilter }, after) {
  // Only a filter hides whether a row is there, and an empty file may be the work of one.
  const isEmptyFile = ['whole', 'redacted'].includes(views[0]) && Object.keys(a).length === 0;
  if (!after) return ok(views[0] === 'filtered' || isEmptyFile, 'the patch does not apply');
  const hidesSecrets = views.some((kind) => kind === 'redacted' || kind === 'bundle');
  for (const key of KEYS) {
    if (a[key] && b[key]) ok(after[key], `${key} is on both sides`);
    for (const name of FIELDS) {
      const [was, wanted, is] = [a, b, after].map((side) => side[key]?.[name]);
      const isCompared = !namesFilter || isChosen(choice, name);
      const isKnown =
        !(hidesSecrets && (name === 'passkey' || isCommunity(key))) &&
        (namesFilter || !views.includes('filtered'));
      // A row that one side lacks comes or goes whole.
      const allowed =
        isCompared && isKnown ? [wanted] : isCompared || !a[key] || !b[key] ? [was, wanted] : [was];
      ok(allowed.includes(is), `${key} ${name} is ${is}`);
    }
  }
}

test('a difference, loaded or as a patch, writes only true values, and all that both sides know', async (t) => {
  const servers = [await serverFor(t), await serverFor(t)];
  const databases = await Promise.all(servers.map(({ socket }) => connect({ socket })));
  t.teardown(() => Promise.all(databases.map((database) => database.close())));
  const folder = folderFor(t);
  let applied = 0;
  const property = fc.asyncProperty(chain, async (plan) => {
    const { a, b, views, filter: choice, namesFilter } = plan;
    const sides = [];
    for (const [i, truth] of [a, b].entries()) {
      // An empty file cannot show that a filter made it.
      const isShown = (row) => Object.keys(row).some((name) => isChosen(choice, name));
      fc.pre(namesFilter || views[i] !== 'filtered' || Object.values(truth).some(isShown));
      await servers[i].db().flushall();
      await seed(servers[i], truth);
      sides.push(await openView(views[i], databases[i], truth, choice, join(folder, String(i))));
    }
    const options = namesFilter ? choice : {};
    const tuples = await diff(...sides, options).catch((error) => {
      if (!(error instanceof InputError) || namesFilter) throw error;
    });
    if (!tuples) return;
    applied++;
    check(plan, patched(a, await (await compare(...sides, options)).patch()));
    await (await planLoad(databases[0], tuples)).commit();
    check(plan, await servers[0].snapshot());
  });
  await fc.assert(property, { ...SEEDED, numRuns: Number(process.env.CHAIN_RUNS ?? 1000) });
  t.true(applied > 700);
});
