import { placeLabel } from '../../model/change.js';
import { obtain } from '../../model/collections.js';
import { grouped } from '../../model/wording.js';
import type { WritePlan } from '../../swss/write/plan.js';

interface Tally {
  created: number;
  changed: number;
  deleted: number;
  unchanged: number;
}

/** What a load did to each database. */
export class Summary {
  readonly #tallies = new Map<string, Tally>();

  add({ database, changed, unchanged }: WritePlan): void {
    const tally = obtain(this.#tallies, placeLabel(database.place), () => ({
      created: 0,
      changed: 0,
      deleted: 0,
      unchanged: 0,
    }));
    tally.unchanged += unchanged.length;
    for (const { before, after } of changed) tally[!after ? 'deleted' : before ? 'changed' : 'created']++;
  }

  lines(dryRun: boolean): string[] {
    const lines = Array.from(this.#tallies, ([label, tally]) => {
      const counts = Object.entries(tally).map(
        ([what, count]: [string, number]) => `${grouped(count)} ${what}`,
      );
      return `${label}: ${counts.join(', ')}${dryRun ? ' (dry run; nothing was written)' : ''}`;
    });
    return lines.length > 0 ? lines : ['no rows to load; nothing was written'];
  }
}
