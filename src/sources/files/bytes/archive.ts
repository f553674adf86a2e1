// A tarball is read once, as a stream. Only the members that are wanted are kept, and those compressed.
import { dirname, join, normalize } from 'node:path/posix';
import { setImmediate } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { Parser } from 'tar/parse';
import { InputError } from '../../../support/errors.js';
import type { InputOptions } from '../../options.js';
import { type Chunks, type InputFile, MAX_UNPACKED_BYTES, MIB, type Opened, tooLargeUnpacked } from './file.js';

const MAX_KEPT_BYTES = 2048 * MIB;
const MAX_KEPT_MEMBERS = 100_000;
/** Compressing takes time, so it begins once this much is kept as it is. */
const PLAIN_BYTES = 32 * MIB;

export async function readArchive(
  { file, chunks }: Opened,
  isWanted: (path: string) => boolean,
  { signal, onBytes }: InputOptions,
): Promise<{ members: InputFile[]; root: string }> {
  // The folder that holds everything, and so stands for the archive.
  let root: string | undefined;
  const members = new Map<string, InputFile>();
  const links = new Set<string>();
  const linkedTo = (name: string, target: string): InputFile => {
    const member = !links.has(target) && members.get(target);
    if (member) return member;
    throw new InputError(
      `${name} is a link to ${target}, which is no dump or recording of its own; unpack the archive`,
    );
  };
  let [declared, kept, plain, count] = [0, 0, 0, 0];
  let [fault, hasEnded] = [undefined as string | undefined, false];
  const parser = new Parser({
    brotli: false,
    zstd: false,
    onwarn: () => (fault = 'a header is damaged'),
    filter: (path, entry) => {
      declared += entry.size;
      if (!('type' in entry && /File$|Link$/.test(entry.type))) return false;
      root ??= path;
      while (root !== '' && !(root.endsWith('/') && path.startsWith(root)))
        root = root.replace(/[^/]*\/?$/, '');
      return isWanted(path);
    },
    onReadEntry: (entry) => {
      const { path, size, type, linkpath } = entry;
      const name = `${file.name}: ${path}`;
      const target = linkpath && (type === 'Link' ? normalize(linkpath) : join(dirname(path), linkpath));
      if (target) links.add(normalize(path));

      const pieces: Buffer[] = [];
      const packs = !path.endsWith('.gz') && (plain += size) > PLAIN_BYTES;
      count++;
      entry.on('data', (piece: Buffer) => {
        // A copy, or the piece would keep its neighbours in memory. Gzip streams may follow one another.
        const copy = Buffer.from(packs ? gzipSync(piece, { level: 1 }) : piece);
        kept += copy.length;
        pieces.push(copy);
      });
      async function* read(): Chunks {
        if (target) yield* linkedTo(name, target).read();
        for (const piece of pieces) {
          // Nothing else here lets a signal or a timer through.
          await setImmediate();
          signal?.throwIfAborted();
          onBytes?.(piece.length);
          yield piece;
        }
      }
      // A member that was appended later takes the place of its namesake.
      members.set(normalize(path), { name, path, size, isPipe: false, endsWhole: true, read });
    },
  }).on('eof', () => (hasEnded = true));

  for await (const chunk of chunks) {
    // The rest is still read, for gzip's checksum.
    if (!hasEnded) parser.write(chunk);
    if (declared > MAX_UNPACKED_BYTES) throw tooLargeUnpacked(file.name);
    if (kept > MAX_KEPT_BYTES || count > MAX_KEPT_MEMBERS)
      throw new InputError(
        `${file.name} has too many dumps and recordings to hold; unpack it, and read the folder`,
      );
    if (fault) break;
  }
  if (!hasEnded) fault ??= 'the archive ends too soon; it may be truncated';
  if (fault) throw new InputError(`cannot read ${file.name}: ${fault}`);
  return { members: [...members.values()], root: root ?? '' };
}
