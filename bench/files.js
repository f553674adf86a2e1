// Reading files, bundles and recordings, and the memory that large loads and diffs take.
import { execFileSync } from 'node:child_process';
import { closeSync, mkdirSync, openSync, rmSync, truncateSync, writeSync } from 'node:fs';
import { which } from '../test/support/sshd.js';
import { aclRule } from './data.js';
import { BIN, inTurn, report, Run } from './measure.js';

export const count = (n) => n.toLocaleString('en-US');

export function writePieces(path, total, pieceOf, [opening, between, closing] = ['', '', '']) {
  const file = openSync(path, 'w');
  let text = opening;
  for (let n = 0; n < total; n++) {
    text += (n === 0 ? '' : between) + pieceOf(n);
    if (text.length < 1e6) continue;
    writeSync(file, text);
    text = '';
  }
  writeSync(file, text + closing);
  closeSync(file);
  return path;
}

function rule(n) {
  const [redisKey, ...flat] = aclRule(n);
  const fields = Object.fromEntries(flat.flatMap((name, i) => (i % 2 ? [] : [[name, flat[i + 1]]])));
  return { redisKey, key: redisKey.slice('ACL_RULE|'.length), fields };
}

const json = JSON.stringify;
const indented = (value) => json(value, null, 4).replaceAll('\n', '\n        ');

/** For each format, the text of one row, and what goes before, between and after the rows. */
const FORMATS = {
  tuples: [
    ({ key, fields }) => json({ db: 'CONFIG_DB', table: 'ACL_RULE', key, op: 'SET', fields }),
    '',
    '\n',
    '\n',
  ],
  config: [
    ({ key, fields }) => `        ${json(key)}: ${indented(fields)}`,
    '{\n    "ACL_RULE": {\n',
    ',\n',
    '\n    }\n}\n',
  ],
  'redis-dump': [
    ({ redisKey, fields }) => `${json(redisKey)}:${json({ type: 'hash', value: fields })}`,
    '{\n',
    ',\n',
    '\n}\n',
  ],
  flat: [({ redisKey, fields }) => `${json(redisKey)}:${json(fields)}`, '{\n', ',\n', '\n}\n'],
};

export function writeRules(path, format, total) {
  const [textOf, ...frame] = FORMATS[format];
  return writePieces(path, total, (n) => textOf(rule(n)), frame);
}

const ROUTES = 20_000;
export const stamp = (n) =>
  `${new Date(1_799_000_000_000 + n).toISOString().slice(0, 23).replace('T', '.')}000|`;
const prefix = (n) => `10.${(n % ROUTES) >> 8}.${(n % ROUTES) & 255}.0/24`;
/** The routes are added, changed three times and deleted, again and again. */
const round = (n) => Math.floor(n / ROUTES) % 5;

const RECORDINGS = {
  'swss.rec': (n) =>
    `ROUTE_TABLE:${prefix(n)}|${round(n) === 4 ? 'DEL' : `SET|protocol:bgp|nexthop:10.0.0.${n % 251}|ifname:Ethernet${n % 63}|weight:`}`,
  'sairedis.rec': (n) =>
    `${'csssr'[round(n)]}|SAI_OBJECT_TYPE_ROUTE_ENTRY:{"dest":"${prefix(n)}","switch_id":"oid:0x21000000000000","vr":"oid:0x3000000000022"}` +
    (round(n) === 4 ? '' : `|SAI_ROUTE_ENTRY_ATTR_NEXT_HOP_ID=oid:0x5000000000${n % 511}`),
};

export function writeRecording(path, name, total) {
  return writePieces(path, total, (n) => `${stamp(n)}${RECORDINGS[name](n)}\n`);
}

/** Times a command, and checks how many lines it prints. */
export function printing(lines, command) {
  return async () => {
    const run = await new Run(command).done;
    let printed = 0;
    for (const chunk of run.chunks) for (let at = -1; (at = chunk.indexOf(0x0a, at + 1)) >= 0; ) printed++;
    if (printed !== lines) throw new Error(`${command.join(' ')} printed ${printed} lines, not ${lines}`);
    return run;
  };
}

export const from = (path, ...args) => [process.execPath, BIN, '--from', path, ...args];

export async function files(bench) {
  for (const [total, rounds] of [
    [200_000, bench.rounds],
    [2_000_000, 1],
  ]) {
    const path = writeRules(bench.path('dump.json'), 'redis-dump', total);
    const jq = ['jq', '-c', 'to_entries[] | {key, fields: .value.value}', path];
    const contenders = [from(path, 'dump'), ...(which('jq') ? [jq] : [])];
    const [ours, theirs] = await inTurn(
      rounds,
      contenders.map((command) => printing(total, command)),
    );
    if (theirs) report(`redis-dump of ${count(total)} rows: jq`, theirs);
    report(
      `redis-dump of ${count(total)} rows`,
      ours,
      theirs && `${(ours.seconds / theirs.seconds).toFixed(2)} of jq's time`,
    );
    rmSync(path);
  }
}

export async function recordings(bench) {
  for (const [total, rounds] of [
    [500_000, bench.rounds],
    [5_000_000, 1],
  ]) {
    for (const name of Object.keys(RECORDINGS)) {
      const path = writeRecording(bench.path(name), name, total);
      const [watch] = await inTurn(rounds, [printing(total, from(path, 'watch'))]);
      report(
        `watch ${name}, ${count(total)} operations`,
        watch,
        `${count(Math.round(total / watch.seconds))} a second`,
      );
      rmSync(path);
    }
  }
}

export async function bundle(bench) {
  const folder = bench.path('sonic_dump_leaf1');
  for (const part of ['dump', 'core']) mkdirSync(`${folder}/${part}`, { recursive: true });
  writeRules(`${folder}/dump/CONFIG_DB.json`, 'redis-dump', 20_000);

  truncateSync(writePieces(`${folder}/core/orchagent.core`, 0), 1024 ** 3);
  const path = `${folder}.tar.gz`;
  execFileSync('tar', ['czf', path, '-C', folder, '.']);
  const [tables] = await inTurn(bench.rounds, [printing(1, from(path, 'tables'))]);
  report('bundle with a 1 GiB core: tables', tables);
  rmSync(folder, { recursive: true });
}

export async function million(bench) {
  const total = 1_000_000;
  for (const format of Object.keys(FORMATS)) {
    const path = writeRules(bench.path('rows.json'), format, total);
    await bench.empty();
    report(`load ${count(total)} rows, ${format}`, await bench.timed(bench.swssctl('load', path))());
    if ((await bench.server.db().dbsize()) !== total) throw new Error(`${format} was not loaded whole`);
    report('  diff with the database', await printing(0, bench.swssctl('diff', path))());
    report('  diff with a file', await printing(0, bench.swssctl('diff', path, path))());
    rmSync(path);
  }
}
