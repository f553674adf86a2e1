import { localIso } from '../support/local-time.js';

let lastTime = NaN;
let lastClock = '';

/** Local time of day, with milliseconds. */
export function clock(time: number): string {
  if (time === lastTime) return lastClock;
  const date = new Date((lastTime = time));
  return (lastClock = `${date.toTimeString().slice(0, 8)}.${String(date.getMilliseconds()).padStart(3, '0')}`);
}

/** Local date. */
export function dateOf(time: number): string {
  return localIso(time).slice(0, 10);
}

/** `+0.024s`, `+16.310s`, `+5m07s`, `+3h20m` or `+3d04h`. */
export function elapsed(ms: number): string {
  if (ms < 100_000) return `+${(Math.max(0, ms) / 1000).toFixed(3)}s`;
  const [large, small, perLarge, unitMs] =
    ms < 3_600_000
      ? ['m', 's', 60, 1000]
      : ms < 86_400_000
        ? ['h', 'm', 60, 60_000]
        : ['d', 'h', 24, 3_600_000];
  const units = Math.floor(ms / unitMs);
  return `+${Math.floor(units / perLarge)}${large}${String(units % perLarge).padStart(2, '0')}${small}`;
}
