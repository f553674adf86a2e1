// Which lines of a recording can bear on what a reader is after. Every write to a row has the row's key in its line.
import { ASIC_TABLE, NOTIFICATIONS_TABLE } from '../../../model/asic.js';
import { INTERFACE_TABLE } from '../../../model/names/evidence.js';
import { selectsByName } from '../../../model/names/selecting.js';
import { isAsicDatabase } from '../../../model/oid.js';
import type { Scope } from '../../../model/scope.js';
import { Selector } from '../../../model/selector.js';
import { longestOf } from '../../../support/collections.js';
import type { Interest } from '../../../swss/source.js';
import type { InputFile } from '../bytes/file.js';
import { recordingNamed } from '../bytes/file-names.js';
import { inScope, refOf } from '../origin.js';
import { SAIREDIS_DATABASES } from './sairedis.js';
import { Sieve } from './sieve.js';
import { SWSS_DATABASES, SWSS_START } from './swss.js';
import { FDB_TABLE, WARM_SIGN } from './warm-start.js';

/** Past this, searching is no quicker than parsing. */
export const MAX_TEXTS = 5000;
/** The lines about objects that have an OID, singly and in bulk. Only those give names, and only those have one. */
const OID_LINES = [':oid:0x', '|oid:0x'];
/** Changes of view, and notifications, whose lines do not hold the keys that they write. */
const SAIREDIS_ALWAYS = ['|a|', '|n|'];
const FAILURE_LINES = ['|E|', '|A|', '|F|', '|G|SAI_STATUS_'];

/** The longest part of a key's text that stands in a line of sairedis.rec, which has no table, and in a bulk no `TYPE:id`. */
function inSairedisLine(text: string): string {
  const [, first = '', second = '', rest] = /^(?:(\w*):)?(?:(\w*):)?(.*)$/s.exec(text) ?? [];
  return longestOf([first, second, rest].filter((part) => !ASIC_TABLE.includes(part)));
}

/** Texts of which each line that matters holds one, or undefined if any line may matter. */
type Texts = readonly string[] | undefined;

export class Search {
  readonly #interest: Interest;
  readonly #scope: Scope;
  readonly #selectors: Selector[];

  constructor(interest: Interest, scope: Scope, separator: string | undefined) {
    this.#interest = interest;
    this.#scope = scope;
    // A whole key that was pasted is split only by its own separator.
    this.#selectors = (separator ? [separator] : [':', '|']).map(
      (one) => new Selector(interest.selection, one),
    );
  }

  /** Whether a recording can have selected rows in this database. */
  concerns(db: string): boolean {
    if (!inScope({ db }, { ...this.#scope, namespaces: undefined })) return false;
    const own = [ASIC_TABLE, NOTIFICATIONS_TABLE];
    const [selector] = this.#selectors;
    if (isAsicDatabase({ db })) return own.some((table) => selector.coversTable(table));
    return (
      !this.#interest.failures &&
      !selector.tableGlobs.every(({ isLiteral, prefix }) => isLiteral && own.includes(prefix))
    );
  }

  get #needsNames(): boolean {
    return !!this.#interest.names || selectsByName(refOf({ db: 'ASIC_DB' }), this.#selectors[0]);
  }

  #ofSwss(rows: Texts): Texts {
    const names =
      this.#needsNames && SAIREDIS_DATABASES.some((db) => this.concerns(db))
        ? [SWSS_START, INTERFACE_TABLE]
        : [];
    if (!SWSS_DATABASES.some((db) => this.concerns(db))) return names;
    const always = [SWSS_START, ...names, ...(this.#selectors[0].coversTable(FDB_TABLE) ? [WARM_SIGN] : [])];
    if (rows) return [...always, ...rows.filter((text) => !text.startsWith(`${ASIC_TABLE}:`))];
    const chosen = this.#selectors.map(
      ({ requiredTexts }) =>
        requiredTexts.find((texts) => texts.every(({ length }) => length > 2)) ?? requiredTexts.at(0),
    );
    return chosen.every((texts) => texts !== undefined) ? [...always, ...chosen.flat()] : undefined;
  }

  #ofSairedis(rows: Texts): Texts {
    if (!SAIREDIS_DATABASES.some((db) => this.concerns(db))) return [];
    const [selector] = this.#selectors;
    const ofKeys = selector.coversTable(ASIC_TABLE)
      ? [...selector.requiredKeyTexts, ...(rows ? [rows] : [])]
          .map((texts) => texts.map(inSairedisLine))
          .find((texts) => !texts.includes(''))
      : [];
    const failures = this.#interest.failures ? FAILURE_LINES : [];
    return ofKeys && [...SAIREDIS_ALWAYS, ...(this.#needsNames ? OID_LINES : []), ...failures, ...ofKeys];
  }

  /** The sieve for a series of files. If only some rows are wanted, `rows` has a text of each, such as its Redis key. */
  sieveFor([{ path }]: readonly InputFile[], rows?: Texts): Sieve | undefined {
    const kind = recordingNamed(path)?.kind;
    const parts = [
      kind === 'sairedis' ? [] : this.#ofSwss(rows),
      kind === 'swss' ? [] : this.#ofSairedis(rows),
    ];
    if (!parts.every((texts) => texts !== undefined)) return undefined;
    const texts = new Set(parts.flat());
    return texts.size > MAX_TEXTS || [...texts].some((text) => text === '' || text.includes('\n'))
      ? undefined
      : new Sieve(texts);
  }
}
