// What names add to a human format.
import { inTurn, report } from './measure.js';

const oid = (type, n) => `oid:0x${type.toString(16)}${n.toString(16).padStart(12, '0')}`;

async function write(server, id, count, rowOf) {
  for (let start = 0; start < count; start += 5000) {
    const rows = Array.from({ length: Math.min(5000, count - start) }, (_, i) => ['hset', ...rowOf(start + i)]);
    await server.db(id).pipeline(rows).exec();
  }
}

/** 128 ports with 16 queues each, and routes over 512 next hops. */
async function fillSwitch(server, routes) {
  const stats = (count, n) => Array.from({ length: count }, (_, i) => [`SAI_STAT_${i}`, n * i]).flat();
  await write(server, 2, 128, (n) => ['COUNTERS_PORT_NAME_MAP', `Ethernet${n * 4}`, oid(0x1, n + 2)]);
  await write(server, 2, 128, (n) => [`COUNTERS:${oid(0x1, n + 2)}`, ...stats(100, n)]);
  await write(server, 2, 2048, (n) => [
    'COUNTERS_QUEUE_NAME_MAP',
    `Ethernet${(n >> 4) * 4}:${n & 15}`,
    oid(0x15, n),
  ]);
  await write(server, 2, 2048, (n) => [`COUNTERS:${oid(0x15, n)}`, ...stats(4, n)]);
  await write(server, 1, 512, (n) => [
    `ASIC_STATE:SAI_OBJECT_TYPE_NEXT_HOP:${oid(0x4, n)}`,
    'SAI_NEXT_HOP_ATTR_IP',
    `fc00::${n}`,
  ]);
  await write(server, 1, routes, (n) => [
    `ASIC_STATE:SAI_OBJECT_TYPE_ROUTE_ENTRY:{"dest":"2001:db8:${n.toString(16)}::/64","switch_id":"${oid(0x21, 0)}","vr":"${oid(0x3, 34)}"}`,
    'SAI_ROUTE_ENTRY_ATTR_NEXT_HOP_ID',
    n % 100 === 0 ? oid(0x1, 1) : oid(0x4, n % 512),
  ]);
}

export async function names(bench) {
  await bench.empty();
  await fillSwitch(bench.server, 100_000);
  for (const [label, line] of [
    ["one port's counters", `-d counters dump COUNTERS ${oid(0x1, 2)} -o table`],
    ['2,176 rows of counters', '-d counters dump COUNTERS -o table'],
    ['100,000 routes as a table', '-d asic dump -o table'],
    ['100,000 routes, pretty', '-d asic dump -o pretty'],
    ['100,000 routes, watch', '-d asic watch --timeout 0 -o pretty'],
  ]) {
    const contenders = ['--no-names', '--names'].map((flag) =>
      bench.timed(bench.swssctl(...line.split(' '), flag), { COLUMNS: '120' }),
    );
    const [bare, named] = await inTurn(bench.rounds, contenders);
    report(
      `names: ${label}`,
      named,
      `${Math.round((named.seconds / bare.seconds - 1) * 100)}% more than without`,
    );
  }
}
