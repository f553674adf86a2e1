import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openFile } from '../../dist/lib/sources/files/bytes/file.js';
import { readWhole } from '../../dist/lib/sources/files/json/read-input.js';
import { fileWith, folderFor, run } from './cli.js';

/** A file in memory that comes in chunks of one size. */
export function fileOf(content, name, chunkSize = 1e6) {
  const bytes = Buffer.from(content);
  async function* read() {
    for (let at = 0; at < bytes.length; at += chunkSize) yield bytes.subarray(at, at + chunkSize);
  }
  return { name, path: name, isPipe: false, read };
}

export async function readText(text, { chunkSize, ...reading } = {}) {
  const opened = await openFile(fileOf(text, 'in.json', chunkSize));
  return readWhole(opened, { repeats: 'refuse', notice: () => {}, ...reading });
}

/** Rows by Redis key, as sonic-db-dump writes them. A string is a Redis string, and an array a set. */
export function redisDump(rows) {
  const typeOf = (value) => (typeof value === 'string' ? 'string' : Array.isArray(value) ? 'set' : 'hash');
  const entry = ([key, value]) => [key, { expireat: 1_799_000_000.5, ttl: -0.001, type: typeOf(value), value }];
  return JSON.stringify(Object.fromEntries(Object.entries(rows).map(entry)), null, 2);
}

/** Lines such as `24.5 PORT_TABLE:Ethernet0|DEL`, whose number is the seconds after 2027-01-04 11:40. */
export function recording(...lines) {
  const stamp = (_, seconds) => `2027-01-04.11:40:${Number(seconds).toFixed(6).padStart(9, '0')}|`;
  return lines.map((line) => `${line.replace(/^([\d.]+) /, stamp)}\n`).join('');
}

/** A techsupport bundle with these files, unpacked and as a tarball. */
export function bundleWith(t, files) {
  const [parent, name] = [folderFor(t), 'sonic_dump_leaf1_20270104_114100'];
  const folder = join(parent, name);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  execFileSync('tar', ['czf', `${folder}.tar.gz`, '-C', parent, name]);
  return { folder, tarball: `${folder}.tar.gz` };
}

/** Runs a command on a file whose name says nothing. */
export const from = (t, content, ...args) =>
  run(t, undefined, ['--from', fileWith(t, content, 'saved'), ...args]);

/** Each tuple's op, key and fields, and whether it is partial or failed. */
export const brief = ({ tuples }) =>
  tuples.map(({ op, key, fields, partial, error }) => [op, key, fields, partial ?? error].filter(Boolean));

export const SWITCH = 'oid:0x21000000000000';

/** The key of a route in ASIC_STATE. */
export const asicRoute = (dest, vr = 'oid:0x3000000000022') =>
  `SAI_OBJECT_TYPE_ROUTE_ENTRY:${JSON.stringify({ dest, switch_id: SWITCH, vr })}`;

export const fdbEntry = (mac, bvid) => JSON.stringify({ bvid, mac, switch_id: SWITCH });

/** The line of sairedis.rec for an event such as LEARNED. */
export const fdbEvent = (event, mac, bvid, port) =>
  `n|fdb_event|${JSON.stringify([
    {
      fdb_entry: fdbEntry(mac, bvid),
      fdb_event: `SAI_FDB_EVENT_${event}`,
      list: port ? [{ id: 'SAI_FDB_ENTRY_ATTR_BRIDGE_PORT_ID', value: port }] : [],
    },
  ])}|`;
