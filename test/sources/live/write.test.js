// The write script and the dry run work out each edit apart, and must agree.
import test from 'ava';
import fc from 'fast-check';
import { connect, Table } from 'swssctl';
import { applyEdit, netEdits } from '../../../dist/lib/model/edit.js';
import { looksSame } from '../../../dist/lib/model/row.js';
import { WritePlan } from '../../../dist/lib/swss/write/write-plan.js';
import { SEEDED } from '../../support/arbitraries.js';
import { serverFor } from '../../support/server.js';
import { consumerOf } from '../../support/switch.js';

const name = fc.constantFrom('a', 'a@', 'b', 'b@', 'NULL');
const row = fc
  .uniqueArray(fc.tuple(name, fc.constantFrom('1', '2')), { selector: ([field]) => field, maxLength: 3 })
  .map((pairs) => pairs.flatMap(([field, value]) => [field, field === 'NULL' ? 'NULL' : value]));
const redisKey = fc.constantFrom('T:x', 'T:y');
const editWith = (style) =>
  fc.oneof(
    fc.record({ kind: fc.constantFrom('merge', 'replace'), redisKey, fields: row, style }),
    fc.record({ kind: fc.constant('merge'), redisKey, fields: row, remove: fc.array(name, { maxLength: 2 }) }),
    fc.record({
      kind: fc.constant('merge'),
      ifExists: fc.constant(true),
      redisKey,
      fields: fc.constant([]),
      remove: fc.array(name, { maxLength: 3 }),
    }),
    fc.record({ kind: fc.constant('replace'), ifExists: fc.constant(true), redisKey, fields: row }),
    fc.record({ kind: fc.constant('delete'), redisKey, fields: fc.constant([]) }),
  );

for (const via of ['table', 'producer']) {
  test(`through the ${via}, a write does what its dry run showed`, async (t) => {
    const server = await serverFor(t);
    const consumer = await consumerOf(server, 'T');
    const database = await connect({ socket: server.socket, db: 'appl' });
    t.teardown(() => database.close());
    const store = await database.onlyStore('test');
    const edits = fc.array(editWith(fc.constantFrom(undefined, 'keep-lists', 'exact')), {
      minLength: 1,
      maxLength: 11,
    });
    const property = fc.asyncProperty(row, edits, fc.boolean(), async (stored, planned, always) => {
      await server.db(0).flushdb();
      if (stored.length > 0) await server.db(0).hset('T:x', ...stored);
      const rows = Object.fromEntries(await new Table(database, 'T').dump());
      const plan = await WritePlan.of(database, [{ store, edits: planned, distinct: false, always }], { via });
      const [foreseen, done] = [await plan.dryRun(), await plan.commit()];
      t.deepEqual(done, foreseen);
      await consumer.pop();
      for (const { key, op, fields } of done.tuples) {
        if (op === 'SET') rows[key] = fields;
        else delete rows[key];
      }
      t.deepEqual(Object.fromEntries(await new Table(database, 'T').dump()), rows);
    });
    await fc.assert(property, { ...SEEDED, numRuns: 600 });
  });
}

test('the net edit has the effect of the edits in turn, lists and strings of one name included', (t) => {
  const edits = fc.array(
    editWith(fc.constant(undefined))
      .filter(({ ifExists }) => !ifExists)
      .map((edit) => ({ ...edit, redisKey: 'T:x' })),
    { minLength: 1 },
  );
  const property = fc.property(edits, row, (planned, stored) => {
    const before = stored.length > 0 ? stored : undefined;
    t.true(looksSame(netEdits(planned).reduce(applyEdit, before), planned.reduce(applyEdit, before), false));
  });
  fc.assert(property, { ...SEEDED, numRuns: 2000 });
});

test('a field of a huge row is written without reading the row', async (t) => {
  const server = await serverFor(t, {
    'T|k': Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`f${n}`, n])),
  });
  const database = await connect({ socket: server.socket });
  t.teardown(() => database.close());
  const { tuples } = await (
    await new Table(database, { tables: 'T', keys: ['k'] }).planSet({ f7: 'new', f8: null }, { force: true })
  ).commit();
  t.deepEqual(tuples, [
    {
      db: 'CONFIG_DB',
      table: 'T',
      key: 'k',
      op: 'SET',
      fields: { f7: 'new' },
      prev: { f7: '7', f8: '8' },
      partial: true,
    },
  ]);
  t.deepEqual([(await server.calls()).hgetall, await server.db().hlen('T|k')], [undefined, 4999]);
});
