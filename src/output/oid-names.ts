// How the names of OIDs are shown.
import type { Change } from '../model/change.js';
import { OID_START } from '../model/oid.js';
import { escapeText } from '../support/escape.js';

export type Names = Change['names'];

/** With the tail of a key such as `oid:0x1000000000002:PORT`, which a name must not split. */
const OID = /(oid:0x[\da-f]+)(?::[A-Z_]+$)?/g;

/** A group's name lists its next hops, of which there may be hundreds. */
const MAX_LISTED = 4;

function brief(name: string): string {
  const items = name.length > 40 ? name.split(',') : [];
  return escapeText(
    items.length > MAX_LISTED ? `${items.slice(0, 2).join()} and ${items.length - 2} more` : name,
  );
}

/** Escaped text with `(Ethernet0)` after each OID that has a name. */
export function withNames(text: string, names: Names): string {
  if (!names || !text.includes(OID_START)) return text;
  const whole = text.startsWith(OID_START) && names.get(text);
  if (whole) return `${text} (${brief(whole)})`;
  // Most routes have one name, which is not in their key.
  if (names.size === 1 && !text.includes(names.keys().next().value ?? '')) return text;
  return text.replace(OID, (found, oid: string) => {
    const name = names.get(oid);
    return name === undefined ? found : `${found} (${brief(name)})`;
  });
}

export function namesIn(text: string, names: Names): string[] {
  if (!names || !text.includes(OID_START)) return [];
  return Array.from(text.matchAll(OID), ([, oid]) => names.get(oid)).filter((name) => name !== undefined);
}

/** Up to two more columns for a line of tabs: the names in the key, and those in the value. */
export function nameColumns(names: Names, key: string, value: string): string {
  if (!names) return '';
  const [ofKey, ofValue] = [key, value].map((text) => escapeText(namesIn(text, names).join()));
  return ofValue ? `\t${ofKey}\t${ofValue}` : ofKey && `\t${ofKey}`;
}

/** The names of the OIDs in a change's `prev`. */
export function namesBefore({ names, renumbered }: Change): Names {
  return renumbered ? renumbered.prevNames : names;
}
