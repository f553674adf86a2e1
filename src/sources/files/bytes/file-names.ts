// What SONiC's file names say.
import { basename } from 'node:path';
import { BUILT_IN_CATALOG } from '../../../model/catalog.js';
import type { Origin } from '../../../model/tuple/read.js';

/** A bundle's `STATE_DB.json`, and `STATE_DB.json.1` for asic1. */
const DUMP = /^([A-Z_]+_DB)\.json(?:\.(\d+))?(?:\.gz)?$/;
/** `swss.rec`, `sairedis.asic0.rec`, and their rotations: `swss.rec.1`, `swss.rec.2.gz`. */
const RECORDING = /^((?:swss|sairedis)(?:\.(asic\d+))?\.rec)(?:\.(\d+))?(?:\.gz)?$/;

/** The database of a dump in a bundle. */
export function dumpNamed(path: string): Origin | undefined {
  const [, db, asic] = DUMP.exec(basename(path)) ?? [];
  const isKnown = BUILT_IN_CATALOG.some(({ name }) => name === db);
  return isKnown ? { db, namespace: asic && `asic${asic}` } : undefined;
}

export interface RecordingName {
  /** The path that its rotations share. */
  readonly series: string;
  readonly kind: 'swss' | 'sairedis';
  readonly namespace: string | undefined;
  /** The higher, the older. */
  readonly rotation: number;
}

export function recordingNamed(path: string): RecordingName | undefined {
  const name = basename(path);
  const [, stem, namespace, rotation = 0] = RECORDING.exec(name) ?? [];
  return stem
    ? {
        series: path.slice(0, -name.length) + stem,
        kind: stem.startsWith('swss') ? 'swss' : 'sairedis',
        namespace,
        rotation: Number(rotation),
      }
    : undefined;
}

/** The database that a file is named after, as in `leaf1.STATE_DB.json` or `appl_db.json`. */
export function originNamed(path: string): Origin {
  const names = BUILT_IN_CATALOG.map(({ name }) => name).join('|');
  const db = new RegExp(`(?<![A-Z])(?:${names})(?![A-Z])`).exec(basename(path).toUpperCase())?.[0];
  return dumpNamed(path) ?? { db };
}

export function isNamedAfterDatabase(path: string): boolean {
  return /_db\.json(\.gz)?$/i.test(path) && originNamed(path).db !== undefined;
}
