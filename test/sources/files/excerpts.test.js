// The output of grep, as people keep and paste it.
import { gzipSync } from 'node:zlib';
import test from 'ava';
import { failsWith, shell } from '../../support/cli.js';
import { asicRoute, brief, bundleWith, from, recording } from '../../support/files.js';

const OLDER = recording('1 ROUTE_TABLE:10.0.0.0/24|SET|nexthop:a', '2 OTHER:k|SET|f:1');
const NEWER = recording(
  '3 ROUTE_TABLE:10.0.0.0/24|SET|nexthop:b',
  '4 OTHER:k|DEL',
  '5 ROUTE_TABLE:10.0.0.0/24|DEL',
);

function piped(t, command) {
  const { folder } = bundleWith(t, {
    'swss.rec': NEWER,
    'swss.rec.1.gz': gzipSync(OLDER),
    joined: OLDER + NEWER,
  });
  return shell(t, undefined, `${command} | swssctl --from - watch ROUTE_TABLE`, { cwd: folder }).done;
}

for (const command of [
  'grep -n 10.0.0 joined',
  'grep -Hn -C1 10.0.0 joined',
  'grep --color=always -Hn 10.0.0 joined',
  'grep --color=always nexthop:a joined -A9',
  "sed 's/^/    /' joined",
  "sed 's/^/> /' joined",
  'cat -n joined',
  "sed 's/$/   /' joined",
  'zgrep 10.0.0 swss.rec*',
  'zgrep -n 10.0.0 "$PWD"/swss.rec*',
]) {
  test(`what ${command} prints reads as the recording does`, async (t) => {
    const watch = await piped(t, command);
    t.deepEqual(brief(watch), [
      ['SET', '10.0.0.0/24', { nexthop: 'a' }],
      ['SET', '10.0.0.0/24', { nexthop: 'b' }],
      ['DEL', '10.0.0.0/24', {}],
    ]);
    t.is(watch.stderr, '');
  });
}

test('rotations that are joined newest first, without their names, are refused', async (t) => {
  failsWith(t, await from(t, NEWER + OLDER, 'dump'), 2, /goes back to 2027-01-04T11:40:01.*zgrep -H/);
});

test('a failure is not pinned on a request that grep shows to be another line', async (t) => {
  const [request, failure] = [`1 c|${asicRoute('10.0.0.0/24')}`, '2 E|SAI_STATUS_FAILURE'].map((line) =>
    recording(line),
  );
  t.like((await from(t, `7:${request}8:${failure}`, 'watch')).tuples, [{ error: 'SAI_STATUS_FAILURE' }]);
  t.like((await from(t, `7:${request}20:${failure}`, 'watch')).tuples, [{ error: undefined }]);
});

test('a last line without its newline counts if it must be whole', async (t) => {
  const lastOf = async (...lines) => brief(await from(t, recording(...lines).trimEnd(), 'watch')).at(-1);
  const create = '1 c|SAI_OBJECT_TYPE_VLAN:oid:0x26|SAI_VLAN_ATTR_VLAN_ID=1';
  t.is((await lastOf(create, '2 E|SAI_STATUS_TABLE_FULL'))[3], 'SAI_STATUS_TABLE_FULL');
  t.regex((await lastOf(create, '2 E|SAI_STATUS_TAB'))[3], /unknown status/);
  t.deepEqual(await lastOf('1 T:k|SET|f:1', '2 T:k|DEL'), ['DEL', 'k', {}]);
  t.deepEqual(await lastOf('1 T:k|SET|f:1', '2 T:k|SET|f:2'), ['SET', 'k', { f: '1' }, true]);
});

test('a space at the end of one value is kept, and an excerpt whose lines end in CR is refused', async (t) => {
  t.is((await from(t, recording('1 T|a|SET|f:1 ', '2 T|b|SET|f:2'), 'dump', '--value', 'f')).stdout, '1 \n2\n');
  failsWith(t, await piped(t, "grep -Hn . joined | tr '\\n' '\\r'"), 2, /end in CR alone/);
});
