// The rows of each workload, as Redis commands.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, writeSync } from 'node:fs';

const address = (n) => `10.${(n >> 16) & 255}.${(n >> 8) & 255}.${n & 255}`;

/** The rows that the targets are stated for. */
export const aclRule = (n) => [
  `ACL_RULE|DATAACL|RULE_${n}`,
  'PRIORITY',
  String(n % 9999),
  'PACKET_ACTION',
  'FORWARD',
  'SRC_IP',
  `${address(n)}/32`,
  'DST_IP',
  '192.0.2.1/32',
  'IP_PROTOCOL',
  '6',
  'L4_DST_PORT',
  String(n % 65536),
];

export const counters = (n) => [
  `COUNTERS|oid:0x${(0x1000000000000 + n).toString(16)}`,
  ...Array.from({ length: 120 }, (_, i) => [`SAI_PORT_STAT_COUNTER_${i}`, String(n * 7919 * i)]).flat(),
];

export const asicRoute = (n) => [
  `ASIC_STATE|SAI_OBJECT_TYPE_ROUTE_ENTRY:{"dest":"${address(n)}/32","switch_id":"oid:0x21000000000000","vr":"oid:0x3000000000022"}`,
  'SAI_ROUTE_ENTRY_ATTR_NEXT_HOP_ID',
  `oid:0x5000000000${n % 512}`,
];

export const nonAscii = (n) => [
  `NOTE|ポート${n}`,
  'description',
  `上位スイッチ → München ${n}`,
  'ports@',
  `Ethernet${n},Ethernet4`,
];

export const binary = (n) => [
  `BLOB|${n}`,
  'pb',
  Buffer.from(Array.from({ length: 64 }, (_, i) => (n * 31 + i * 97) & 255)),
];

function encode(command) {
  const parts = command.map((part) => Buffer.from(part).toString('latin1'));
  return `*${parts.length}\r\n${parts.map((part) => `$${part.length}\r\n${part}\r\n`).join('')}`;
}

/** A file for `redis-cli --pipe`, with the commands that `commandsOf` gives for each number below `count`. */
export function writeCommands(path, count, commandsOf) {
  const file = openSync(path, 'w');
  let text = encode(['SELECT', '4']);
  for (let n = 0; n < count; n++) {
    for (const command of commandsOf(n)) text += encode(command);
    if (text.length < 1e6 && n < count - 1) continue;
    writeSync(file, text, null, 'latin1');
    text = '';
  }
  closeSync(file);
  return path;
}

export const wholeRows = (rowOf) => (n) => [['HSET', ...rowOf(n)]];

export const fieldByField = (rowOf) => (n) => {
  const [key, ...fields] = rowOf(n);
  return fields.flatMap((name, i) => (i % 2 ? [] : [['HSET', key, name, fields[i + 1]]]));
};

export async function pipeInto(server, path) {
  const file = openSync(path, 'r');
  const [status] = await once(
    spawn('redis-cli', ['-s', server.socket, '--pipe'], { stdio: [file, 'ignore', 'ignore'] }),
    'exit',
  );
  closeSync(file);
  if (status !== 0) throw new Error('redis-cli --pipe failed');
}
