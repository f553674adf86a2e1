import type { Cause, Marker, Timed } from '../../model/change.js';
import type { SavedChange } from '../../model/tuple/read.js';
import type { Place } from './recording/window.js';

/** A time in which a watch may have missed changes. */
interface Gap {
  readonly from: Timed;
  to?: Timed;
}

/** What the log of a live watch had seen by the end of a window. */
export class LogCoverage {
  /** Each switch's, if the window ends in one. */
  readonly gaps = new Map<string | undefined, Gap>();
  readonly #causes = new Set<Cause | undefined>();

  /** Whether it has changes without all the rows that its watch began with, as after a rotation. */
  get lacksListing(): boolean {
    return this.#causes.has('event') && !this.#causes.has('initial') && !this.#causes.has(undefined);
  }

  hearCause(cause: Cause | undefined): void {
    this.#causes.add(cause);
  }

  hearListing(item: SavedChange | Marker, place: Place): void {
    const gap = this.gaps.get(item.host);
    if (gap && place === 'after') gap.to ??= item;
    else if (gap) this.gaps.delete(item.host);
  }

  hearMarker(marker: Marker, place: Place): void {
    if (marker.marker === 'SYNCED' || marker.start) this.hearListing(marker, place);
    else if (place === 'after' || marker.time === undefined) return;
    else if (marker.isCut) this.#causes.add('event').delete('initial');
    else this.gaps.set(marker.host, { from: marker });
  }
}
