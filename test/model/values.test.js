import test from 'ava';
import fc from 'fast-check';
import { parseServerUrl } from '../../dist/lib/sources/live/address.js';
import { parseCondition } from '../../dist/lib/model/condition.js';
import { parseDuration } from '../../dist/lib/support/duration.js';
import { applyEdit, netEdits } from '../../dist/lib/model/edit.js';
import { sortNaturally } from '../../dist/lib/support/natural-order.js';
import { nearMiss } from '../../dist/lib/support/near-miss.js';
import { looksSame } from '../../dist/lib/model/row.js';
import { SEEDED } from '../support/arbitraries.js';

test('durations are read in every documented form', (t) => {
  t.deepEqual(
    ['500ms', '30s', '1m30s', '2', '0.5', '1h', '0'].map(parseDuration),
    [500, 30_000, 90_000, 2000, 500, 3_600_000, 0],
  );
});

test('anything else is no duration', (t) => {
  for (const text of ['', '1,5s', '-1', 's', '1m30', '5 s', '1e3', '30x', '25d'])
    t.throws(() => parseDuration(text), undefined, text);
});

test('natural order is that of config save', (t) => {
  const sorted = [
    '10.0.0.2',
    '10.0.0.10',
    'Ethernet',
    'Ethernet4',
    'Ethernet04',
    'Ethernet12',
    'Ethernet-BP0',
    'VLAN',
    'VLAN_MEMBER',
    'eth0',
    'x99999999999999999998',
    'x99999999999999999999',
  ];
  t.deepEqual(sortNaturally(sorted.toReversed(), String), sorted);
});

test('server URLs are read exactly', (t) => {
  t.like(parseServerUrl('REDISS://u:p%40@[::1]:7000/6'), {
    address: { host: '::1', port: 7000, tls: true },
    user: 'u',
    password: 'p@',
    db: '6',
  });
  t.like(parseServerUrl('unix://:pw@/run/my%20redis.sock?db=2'), {
    address: { path: '/run/my redis.sock' },
    password: 'pw',
    db: '2',
  });
});

test('a bad URL is refused without being repeated', (t) => {
  for (const url of [
    '',
    'host:6379',
    './x.sock',
    'unix://x.sock',
    'http://:hunter2@h',
    'redis://:hunter2#@h',
    'redis://:hunter2%@h',
    'redis://h/x',
  ]) {
    t.notRegex(t.throws(() => parseServerUrl(url), undefined, url).message, /hunter2/);
  }
});

test('conditions that could only be mistakes are refused', (t) => {
  for (const text of ['up', '=up', 'mtu>=big', 'mtu==9100', 'mtu > 1', 'a!~b'])
    t.throws(() => parseCondition(text), undefined, text);
});

test('a near miss differs in case, _TABLE or one letter, but not in a digit', (t) => {
  t.deepEqual(
    ['port', 'PORT_TABLE', 'PROT', 'Ethernet1', 'ACL'].map((name) => nearMiss(name, ['PORT', 'Ethernet0'])),
    ['PORT', 'PORT', 'PORT', undefined, undefined],
  );
});

test('the net edit has the effect of the edits in turn', (t) => {
  const fields = fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.constantFrom('1', '2', null));
  const edit = fc.tuple(fc.constantFrom('merge', 'replace', 'delete'), fields).map(([kind, values]) => ({
    kind,
    redisKey: 'T|k',
    fields:
      kind === 'delete'
        ? []
        : Object.entries(values)
            .filter(([, value]) => value)
            .flat(),
    remove: kind === 'merge' ? Object.keys(values).filter((name) => !values[name]) : undefined,
  }));
  const property = fc.property(
    fc.array(edit, { minLength: 1 }),
    fc.constantFrom(undefined, ['a', '0', 'z', '0']),
    (edits, before) => {
      t.true(looksSame(netEdits(edits).reduce(applyEdit, before), edits.reduce(applyEdit, before), false));
    },
  );
  fc.assert(property, SEEDED);
});
