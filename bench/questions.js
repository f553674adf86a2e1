// --mentions, --summary and diff --names, beside the plain commands that they build on.
import { rmSync } from 'node:fs';
import { asicRoute } from '../test/support/files.js';
import { until } from '../test/support/server.js';
import { aclRule, pipeInto, wholeRows, writeCommands } from './data.js';
import { count, from, printing, writePieces } from './files.js';
import { BIN, inTurn, report, Run } from './measure.js';
import { saveOutput } from './targets.js';

const ROWS = 200_000;
const GROUPS = 500;

export async function mentions(bench) {
  await bench.hold(ROWS, aclRule);
  const path = await saveOutput(bench, 'rows.jsonl', 'dump');
  const wanted = ['--mentions', '10.0.1.7'];
  const jobs = {
    dump: printing(ROWS, bench.swssctl('dump')),
    'dump --mentions': printing(1, bench.swssctl('dump', ...wanted)),
    'dump of a file': printing(ROWS, from(path, 'dump')),
    'dump --mentions of a file': printing(1, from(path, 'dump', ...wanted)),
  };
  const results = await inTurn(bench.rounds, Object.values(jobs));
  for (const [i, name] of Object.keys(jobs).entries()) report(`${name}, ${count(ROWS)} rows`, results[i]);
}

/** Timed from the first write of a burst to the end of the summary. */
export async function summary(bench) {
  const file = writeCommands(bench.path('rows.resp'), ROWS, wholeRows(aclRule));
  const burst = async () => {
    await bench.empty();
    const { ping = 0 } = await bench.server.calls();
    const run = new Run(bench.swssctl('watch', '--summary', '--count', String(ROWS)));
    await until(async () => (await bench.server.calls()).ping > ping + 1);
    const started = performance.now();
    await pipeInto(bench.server, file);
    await run.done;
    if ([...run.lines()].length !== ROWS) throw new Error('the summary lacks rows');
    return { seconds: (performance.now() - started) / 1000, peakMb: run.peakMb };
  };
  report(`watch --summary, burst of ${count(ROWS)} rows`, (await inTurn(bench.rounds, [burst]))[0]);
}

/** An ASIC_DB whose objects are numbered from `base`. Its first route differs with that. */
function asicRow(n, base) {
  const oid = (type, index) => `oid:0x${type}${(base + index).toString(16).padStart(12, '0')}`;
  const object = (type, id, fields) => [
    `SAI_OBJECT_TYPE_${type}:${id}`,
    Object.fromEntries(Object.entries(fields).map(([name, value]) => [`SAI_${type}_ATTR_${name}`, value])),
  ];
  const index = n % GROUPS;
  switch (Math.floor(n / GROUPS)) {
    case 0:
      return object('NEXT_HOP', oid('4', n), { IP: `10.255.${n >> 8}.${n & 255}` });
    case 1:
      return object('NEXT_HOP_GROUP', oid('5', index), { TYPE: 'ECMP' });
    case 2:
    case 3:
      return object('NEXT_HOP_GROUP_MEMBER', oid('2d', n), {
        NEXT_HOP_GROUP_ID: oid('5', index),
        NEXT_HOP_ID: oid('4', (n + Math.floor(n / GROUPS)) % GROUPS),
      });
    default:
      return [
        asicRoute(`11.${n >> 16}.${(n >> 8) & 255}.${n & 255}/32`),
        { SAI_ROUTE_ENTRY_ATTR_NEXT_HOP_ID: oid('5', n === 4 * GROUPS ? base % 7 : index) },
      ];
  }
}

export async function diffNames(bench) {
  for (const [routes, rounds] of [
    [100_000, bench.rounds],
    [1_000_000, 1],
  ]) {
    const paths = [0x1000, 0x9001].map((base) => {
      const lineOf = ([key, fields]) =>
        `${JSON.stringify({ db: 'ASIC_DB', table: 'ASIC_STATE', key, op: 'SET', fields })}\n`;
      return writePieces(bench.path(`asic-${base}.jsonl`), routes + 4 * GROUPS, (n) =>
        lineOf(asicRow(n, base)),
      );
    });
    await bench.empty();
    await new Run(bench.swssctl('load', paths[1], '--via', 'table')).done;
    const [files, live, plain] = await inTurn(rounds, [
      printing(1, [process.execPath, BIN, 'diff', ...paths, '--names']),
      printing(1, bench.swssctl('diff', paths[0], '--names')),
      printing(0, [process.execPath, BIN, 'diff', paths[0], paths[0]]),
    ]);
    report(`diff --names, ${count(routes)} routes, two files`, files);
    report('  a file and the database', live);
    report('  plain diff of a file with itself', plain);
    for (const path of paths) rmSync(path);
  }
}
