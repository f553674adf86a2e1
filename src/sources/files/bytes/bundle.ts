// A techsupport bundle, packed or not: its database dumps and its recordings.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_DATABASE, HOST_NAMESPACE } from '../../../model/catalog.js';
import type { Scope } from '../../../model/scope.js';
import { InputError } from '../../../support/errors.js';
import type { InputOptions } from '../../options.js';
import type { Input } from '../json/input.js';
import { type Reading, readWhole } from '../json/read-input.js';
import { inScope, lacking } from '../origin.js';
import { type Chunks, fileAt, type InputFile, type Opened, openFile, statOf, unreadable } from './file.js';
import { dumpNamed, isNamedAfterDatabase, recordingNamed } from './file-names.js';

/** The folders of a bundle that hold dumps or recordings, and the bundle's own. */
const FOLDER = /^(sonic_dump.*|dump|log(\.tmpfs)?|swss)$/;

export interface Bundle {
  readonly kind: 'bundle';
  readonly name: string;
  readonly dumps: readonly InputFile[];
  readonly recordings: readonly InputFile[];
  /** In a folder without dumps, the files that are named after a database, such as `appl_db.json`. */
  readonly looseFiles: readonly InputFile[];
}

function isWanted(path: string): boolean {
  return (dumpNamed(path) ?? recordingNamed(path)) !== undefined || isNamedAfterDatabase(path);
}

function pathsIn(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return FOLDER.test(entry.name) ? pathsIn(path) : [];
      return isWanted(path) ? path : [];
    });
  } catch (error) {
    throw unreadable(folder, error);
  }
}

function bundleOf(name: string, what: string, files: readonly InputFile[]): Bundle {
  if (files.length === 0)
    throw new InputError(
      `${name} is ${what} with no dump, such as dump/CONFIG_DB.json, and no recording, such as log/swss.rec`,
    );
  const dumps = new Map<string, InputFile>();
  for (const file of files.filter(({ path }) => dumpNamed(path))) {
    const origin = JSON.stringify(dumpNamed(file.path));
    const other = dumps.get(origin);
    if (other) throw new InputError(`${other.name} and ${file.name} hold the same database; read one of them`);
    dumps.set(origin, file);
  }
  const recordings = files.filter(({ path }) => recordingNamed(path));
  const named = files.filter(({ path }) => isNamedAfterDatabase(path) || dumpNamed(path));
  const isBundle = dumps.size > 0 && (recordings.length > 0 || named.length === dumps.size);
  return {
    kind: 'bundle',
    name,
    dumps: isBundle ? [...dumps.values()] : [],
    recordings,
    looseFiles: isBundle ? [] : named,
  };
}

/** A member that cannot be opened, such as a broken link, fails only when it is read. */
function memberAt(path: string, options: InputOptions): InputFile {
  const read = (): Chunks => {
    const file = fileAt(path, options);
    // Nobody writes to a FIFO that an archive left behind.
    if (file.isPipe) throw new InputError(`${path} is not a regular file`);
    return file.read();
  };
  return { name: path, path, isPipe: false, endsWhole: true, read };
}

/** Finds out what a path holds. */
export async function openPath(path: string, options: InputOptions): Promise<Bundle | Opened> {
  if (statOf(path)?.isDirectory()) {
    const members = pathsIn(path).map((member) => memberAt(member, options));
    return bundleOf(path, 'a directory', members);
  }
  const opened = await openFile(fileAt(path, options));
  if (opened.kind !== 'archive') return opened;
  const { readArchive } = await import('./archive.js');
  const { members, root } = await readArchive(opened, isWanted, options);
  const foldersOf = ({ path }: InputFile): string[] => path.slice(root.length).split('/').slice(0, -1);
  return bundleOf(
    opened.file.name,
    'an archive',
    members.filter((file) => foldersOf(file).every((name) => name === '.' || FOLDER.test(name))),
  );
}

/** The dumps that a scope means, and an error for each that is not there. As on a switch, the default is the host's CONFIG_DB. */
export function chooseDumps(
  { name, dumps }: Bundle,
  scope: Scope,
): { files: InputFile[]; missing: InputError[] } {
  const origins = dumps.map(({ path }) => dumpNamed(path) ?? {});
  const only = (names: (string | undefined)[], usual: string): string[] => [
    (new Set(names).size === 1 && names[0]) || usual,
  ];
  const whole = {
    databases:
      scope.databases ??
      only(
        origins.map(({ db }) => db),
        DEFAULT_DATABASE,
      ),
    namespaces:
      scope.namespaces ??
      only(
        origins.map(({ namespace }) => namespace),
        HOST_NAMESPACE,
      ),
  };
  return { files: dumps.filter((_, i) => inScope(origins[i], whole)), missing: lacking(name, whole, origins) };
}

/** Even an empty database is dumped as `{}`, so an empty file is a dump that failed. */
export async function readDump(file: InputFile, reading: Reading): Promise<Input> {
  const opened = await openFile(file);
  if (opened.head.trim() === '') throw new InputError(`${file.name} is empty; its dump failed`);
  return Object.assign(await readWhole(opened, { ...reading, db: undefined }), {
    isOfBundle: true,
    isScrubbed: true,
  });
}
