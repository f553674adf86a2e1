// Searching a bundle's recordings, against zgrep on the same files.
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { asicRoute } from '../test/support/files.js';
import { count, from, printing, stamp, writePieces } from './files.js';
import { inTurn, report } from './measure.js';

const ROUTES = 50_000;
const PORTS = 64;
const FAILS_EVERY = 5000;
const WANTED = '10.1.7.0/24';

const oid = (type, n) => `oid:0x${type}${(n + 2).toString(16).padStart(12, '0')}`;
const prefix = (n) => `10.${(n % ROUTES) >> 8}.${(n % ROUTES) & 255}.0/24`;
/** Each route is added, changed three times and deleted, again and again. */
const round = (n) => Math.floor(n / ROUTES) % 5;
const hop = (n) => (n * 7919) % 61;

/** Both begin with the ports, which give names, and go on with routes. */
const LINES = {
  'swss.rec': (n) =>
    n < PORTS
      ? `PORT_TABLE:Ethernet${n}|SET|mtu:9100|admin_status:up`
      : `ROUTE_TABLE:${prefix(n)}|${round(n) === 4 ? 'DEL' : `SET|protocol:bgp|nexthop:10.255.0.${hop(n)}|ifname:Ethernet${hop(n)}`}`,
  'sairedis.rec': (n) => {
    if (n < PORTS) return `c|SAI_OBJECT_TYPE_NEXT_HOP:${oid('4', n)}|SAI_NEXT_HOP_ATTR_IP=10.255.0.${n}`;
    const attribute = round(n) === 4 ? '' : `|SAI_ROUTE_ENTRY_ATTR_NEXT_HOP_ID=${oid('4', hop(n))}`;
    const failure = n % FAILS_EVERY === FAILS_EVERY - 1 ? `\n${stamp(n)}E|SAI_STATUS_TABLE_FULL` : '';
    return `${'csssr'[round(n)]}|${asicRoute(prefix(n))}${attribute}${failure}`;
  },
};

/** A bundle with two gzipped recordings of `each` operations. */
function writeRecordedBundle(folder, each) {
  mkdirSync(`${folder}/log`, { recursive: true });
  for (const [name, lineOf] of Object.entries(LINES))
    execFileSync('gzip', [writePieces(`${folder}/log/${name}`, each, (n) => `${stamp(n)}${lineOf(n)}\n`)]);
  execFileSync('tar', ['czf', `${folder}.tar.gz`, '-C', folder, '.']);
  return Object.keys(LINES).map((name) => `${folder}/log/${name}.gz`);
}

export async function search(bench) {
  for (const [each, rounds] of [
    [500_000, bench.rounds],
    [5_000_000, 3],
  ]) {
    const folder = bench.path('sonic_dump_leaf1');
    const files = writeRecordedBundle(folder, each);
    const [hits, failures] = [each / ROUTES, each / FAILS_EVERY];
    const watch = (...args) => from(folder, 'watch', ...args);
    const jobs = {
      'zgrep -F': printing(2 * hits, ['zgrep', '-F', WANTED, ...files]),
      '--match': printing(2 * hits, watch('--match', `*${WANTED}*`)),
      '--match, in a tarball': printing(2 * hits, from(`${folder}.tar.gz`, 'watch', '--match', `*${WANTED}*`)),
      '--match, pretty with names': printing(2 * hits + 1, watch('--match', `*${WANTED}*`, '-o', 'pretty')),
      'table and key': printing(hits, watch('ROUTE_TABLE', WANTED)),
      'one small table': printing(PORTS, watch('PORT_TABLE')),
      'a miss, with its hint': printing(0, watch('VLAN_TABLE')),
      '--failed': printing(failures, watch('--failed')),
      '--failed --summary': printing(ROUTES / FAILS_EVERY, watch('--failed', '--summary')),
      '--mentions': printing(2 * hits, watch('--mentions', WANTED)),
      '--summary': printing(2 * (ROUTES + PORTS), watch('--summary')),
    };
    const results = await inTurn(rounds, Object.values(jobs));
    for (const [i, name] of Object.keys(jobs).entries())
      report(
        `${count(2 * each)} operations: ${name}`,
        results[i],
        `${(results[i].seconds / results[0].seconds).toFixed(2)} of zgrep's time`,
      );
    rmSync(folder, { recursive: true });
  }
}
