import type { Timed } from '../model/change.js';
import { localOffset } from '../support/local-time.js';
import { clock, dateOf, elapsed } from './clock.js';
import type { Style } from './style.js';

/** When things happened, as `pretty` says it. A recording has no zone, so its time is shown as it was written. */
export class TimeColumn {
  readonly #style: Style;
  readonly #showsElapsed: boolean;
  #start: number | undefined;
  #date = '';
  #minute = NaN;
  #offset: string | undefined;

  constructor(style: Style, showsElapsed: boolean) {
    this.#style = style;
    this.#showsElapsed = showsElapsed;
  }

  /** A line with the date, when that is new, or when the local clock has been set forward or back. */
  dateLine({ time, recordedTime }: Timed): string {
    if (time === undefined || Math.floor(time / 60_000) === this.#minute) return '';
    this.#minute = Math.floor(time / 60_000);
    const date = recordedTime?.slice(0, recordedTime.indexOf('T')) ?? dateOf(time);
    const offset = recordedTime ? this.#offset : localOffset(time);
    const shift = offset === (this.#offset ?? offset) ? '' : ` ${offset}`;
    this.#offset = offset;
    return date === this.#date && !shift
      ? ''
      : `${this.#style.quiet(`-- ${(this.#date = date)}${shift} --`)}\n`;
  }

  /** The time of day. Among several databases, a change also has the time since the first. */
  text({ time, recordedTime }: Timed, isChange: boolean): string {
    if (time === undefined) return '';
    const when = recordedTime?.slice(recordedTime.indexOf('T') + 1) ?? clock(time);
    if (!this.#showsElapsed) return this.#style.quiet(when);
    return this.#style.quiet(`${when} ${(isChange ? elapsed(time - (this.#start ??= time)) : '').padStart(8)}`);
  }
}
