import type { Timed } from '../../../model/change.js';
import { InputError } from '../../../support/errors.js';
import { localIso, localOffset, repeatOf } from '../../../support/local-time.js';
import { option } from '../../../support/option-names.js';
import { quoted } from '../../../support/wording.js';
import { microsOf } from './stamp.js';

/** One end of a window, in microseconds. */
interface Bound {
  /** On a recording's clock, which has no zone. Undefined for a time with an offset, which cannot be put on it. */
  readonly recorded: number | undefined;
  readonly instant: number;
  /** Why it means nothing on the local clock. */
  readonly fault: string | undefined;
}

/** Without a zone, a time means what `pretty` shows: a recording's own time, and otherwise local time. */
function parseTime(name: string, text: string): Bound {
  const [, date, minute = '00:00', second = '00', fraction = '', zone] =
    /^(\d{4}-\d\d-\d\d)(?:[T .](\d\d:\d\d)(?::(\d\d)(?:[.,](\d{1,6})\d{0,3})?)? ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/.exec(
      text.trim(),
    ) ?? [];
  const clock = `${date}T${minute}:${second}.000`;
  const offset =
    zone?.replace(/^([+-]\d\d):?(\d\d)?$/, (_, hours: string, minutes = '00') => `${hours}:${minutes}`) ?? '';
  const [asWritten, instant] = ['Z', offset].map(
    (ending) => Date.parse(clock + ending) * 1000 + Number(fraction.padEnd(6, '0')),
  );
  if (new Date(`${clock}Z`).toJSON() !== `${clock}Z` || Number.isNaN(instant))
    throw new InputError(
      `${option(name)}: ${quoted(text)} is not a time; write one such as '2027-01-04 11:40:24'`,
    );
  const repeat = zone ? undefined : repeatOf(instant / 1000);
  const fault =
    repeat === undefined
      ? undefined
      : `${option(name)}: ${quoted(text)} comes twice, since the clock was set back; add ${localOffset(instant / 1000)} or ${localOffset(repeat)}`;
  return { recorded: zone && instant !== asWritten ? undefined : asWritten, instant, fault };
}

function distance(timed: Timed, { recorded, instant, fault }: Bound): number {
  if (fault && !timed.recordedTime) throw new InputError(fault);
  const bound = timed.recordedTime ? recorded : instant;
  if (bound === undefined)
    throw new InputError(
      "a recording has no zone, so a time with an offset cannot be found in it; give the switch's own time",
    );
  return (microsOf(timed) ?? 0) - bound;
}

export type Place = 'before' | 'within' | 'after';

/** A span of time, with both ends included. */
export class TimeWindow {
  readonly #since: Bound | undefined;
  readonly #until: Bound | undefined;

  constructor({ since, until }: { since?: string; until?: string }) {
    this.#since = since === undefined ? since : parseTime('since', since);
    this.#until = until === undefined ? until : parseTime('until', until);
    if (this.#since && this.#until && this.#since.instant > this.#until.instant)
      throw new InputError(`${option('since')} is later than ${option('until')}`);
  }

  get isOpen(): boolean {
    return !this.#since && !this.#until;
  }

  get hasStart(): boolean {
    return this.#since !== undefined;
  }

  get hasEnd(): boolean {
    return this.#until !== undefined;
  }

  /** What has no time comes before any window. */
  place(timed: Timed): Place {
    if (this.isOpen) return 'within';
    if (timed.time === undefined) return 'before';
    if (this.#until && distance(timed, this.#until) > 0) return 'after';
    return this.#since && distance(timed, this.#since) < 0 ? 'before' : 'within';
  }
}

/** A time as `pretty` shows it, and as `--since` takes it. */
export function shownTime({ time = 0, recordedTime }: Timed): string {
  return (recordedTime ?? localIso(time)).replace('T', ' ');
}
