import { mentionTest, requiredPartOf } from '../../model/mention.js';
import type { OidNames } from '../../model/names/oid-names.js';
import { oidsIn } from '../../model/oid.js';
import type { Timeline } from './recording/operation.js';
import { MAX_TEXTS } from './recording/search.js';
import { Replay, type ReplayOptions } from './replay.js';

/** Reads the lines that give names, and those that hold one of some texts. */
type Scan = (texts: readonly string[]) => Timeline;

/** The OIDs that have a matching name at any time. A name is asked for whenever it may have changed. */
class NamedOids {
  readonly found = new Set<string>();
  readonly #isMention: (text: string) => boolean;
  readonly #due: [OidNames, string][] = [];

  constructor(isMention: (text: string) => boolean) {
    this.#isMention = isMention;
  }

  readonly follow = (names: OidNames): void =>
    void names.listeners.add((oid) => oid && this.#due.push([names, oid]));

  review(): void {
    for (const [names, oid] of this.#due.splice(0))
      if (this.#isMention(names.nameOf(oid) ?? '')) this.found.add(oid);
  }
}

/**
 * The Redis keys of the rows that ever mention a text, or hold an OID whose name does. A change shows its row's past,
 * whose lines need not mention anything, so a search must know these rows beforehand. Undefined if they are too many.
 */
export async function findMentioningRows(
  text: string,
  scan: Scan,
  options: ReplayOptions,
): Promise<string[] | undefined> {
  const isMention = mentionTest(text);
  const named = new NamedOids(isMention);
  const holds = (part: string): boolean => isMention(part) || oidsIn(part).some((oid) => named.found.has(oid));
  const redisKeys = new Set<string>();
  // The first scan finds the OIDs, and only then can their lines be searched for.
  for (let searched = -1; searched < named.found.size; ) {
    searched = named.found.size;
    const replay = new Replay({ ...options, onNames: named.follow });
    for await (const entries of scan([requiredPartOf(text), ...named.found])) {
      for (const entry of entries) {
        replay.playThrough(entry);
        named.review();
        if ('table' in entry || !('request' in entry)) continue;
        const { redisKey, fields } = entry.request;
        if (holds(redisKey) || fields.some(holds)) redisKeys.add(redisKey);
      }
      if (redisKeys.size > MAX_TEXTS) return undefined;
    }
  }
  return [...redisKeys];
}
