// `diff --names` knows an ASIC's objects by what they are.
import test from 'ava';
import { fileWith, run } from '../support/cli.js';
import { asicRoute, redisDump } from '../support/files.js';

/** An ASIC whose objects are numbered from `base`. */
function asicAt(base, { mtu = '9100', via = [1, 2], weight = '1' } = {}) {
  const oid = (type, n) => `oid:0x${type}${(base + n).toString(16).padStart(12, '0')}`;
  const object = (type, id, fields) => [
    `ASIC_STATE:SAI_OBJECT_TYPE_${type}:${id}`,
    Object.fromEntries(Object.entries(fields).map(([name, value]) => [`SAI_${type}_ATTR_${name}`, value])),
  ];
  const [port, router, group] = [oid('1', 0), oid('3', 0), oid('5', 0)];
  return Object.fromEntries([
    ['VIDTORID', { [port]: 'oid:0x1' }],
    object('SWITCH', 'oid:0x21000000000000', { PORT_STATE_CHANGE_NOTIFY: `0x55${base}` }),
    object('PORT', port, { MTU: mtu }),
    object('HOSTIF', oid('d', 0), { OBJ_ID: port, NAME: 'Ethernet0' }),
    object('VIRTUAL_ROUTER', router, { ADMIN_V4_STATE: 'true' }),
    ...[1, 2, 3].map((n) => object('NEXT_HOP', oid('4', n), { IP: `192.0.2.${n}` })),
    object('NEXT_HOP_GROUP', group, { TYPE: 'ECMP' }),
    ...via.map((n) =>
      object('NEXT_HOP_GROUP_MEMBER', oid('2d', n), { NEXT_HOP_GROUP_ID: group, NEXT_HOP_ID: oid('4', n) }),
    ),
    [`ASIC_STATE:${asicRoute('10.0.0.0/8', router)}`, { SAI_ROUTE_ENTRY_ATTR_NEXT_HOP_ID: group }],
    // Two objects that are alike, and two that point at each other.
    ...[0, 1].map((n) => object('POLICER', oid('12', n), { CIR: '600' })),
    object('SCHEDULER_GROUP', oid('17', 0), { PARENT_NODE: oid('17', 1), WEIGHT: weight }),
    object('SCHEDULER_GROUP', oid('17', 1), { PARENT_NODE: oid('17', 0), WEIGHT: '2' }),
  ]);
}

function diff(t, a, b, ...more) {
  const paths = [a, b].map((rows) => fileWith(t, redisDump(rows), 'ASIC_DB.json'));
  return run(t, undefined, ['diff', ...paths, '--names', ...more]);
}

const typesOf = ({ tuples }) => tuples.map(({ op, key }) => `${op} ${/TYPE_(\w+)/.exec(key)[1]}`);

test('renumbered objects, callbacks and the OID maps make no difference', async (t) => {
  t.like(await diff(t, asicAt(0x10), asicAt(0x50)), { status: 0, stdout: '' });
  // An OID is now another object's.
  t.is((await diff(t, asicAt(0x10), asicAt(0x11))).status, 0);
});

test('an object that changed is paired with its old self, under its real OID', async (t) => {
  const sides = [asicAt(0x10), asicAt(0x50, { mtu: '1500' })];
  const { tuples, status } = await diff(t, ...sides);
  const key = 'SAI_OBJECT_TYPE_PORT:oid:0x1000000000050';
  t.like(tuples, [
    { key, fields: { SAI_PORT_ATTR_MTU: '1500' }, prev: { SAI_PORT_ATTR_MTU: '9100' } },
    undefined,
  ]);
  t.is(status, 1);
  t.regex((await diff(t, ...sides, '-o', 'pretty')).stdout, /\(Ethernet0\) +MTU 9100 -> 1500\n$/);
});

test('a route whose group has other next hops has changed', async (t) => {
  const { stdout } = await diff(t, asicAt(0x10), asicAt(0x50, { via: [1, 3] }), '-o', 'pretty');
  t.regex(stdout, /10\.0\.0\.0\/8.*\(192.0.2.1,192.0.2.2\) -> .*\(192.0.2.1,192.0.2.3\)/);
});

test('objects that are alike are counted', async (t) => {
  const fewer = asicAt(0x50);
  delete fewer['ASIC_STATE:SAI_OBJECT_TYPE_POLICER:oid:0x12000000000051'];
  t.deepEqual(typesOf(await diff(t, asicAt(0x10), fewer)), ['DEL POLICER']);
});

test('a change within a cycle is found, and stays there', async (t) => {
  const found = typesOf(await diff(t, asicAt(0x10), asicAt(0x50, { weight: '9' })));
  t.deepEqual(new Set(found), new Set(['DEL SCHEDULER_GROUP', 'SET SCHEDULER_GROUP']));
});
