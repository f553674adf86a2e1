// Times in recordings: `2021-12-18.06:17:54.793234`, in the switch's local time with no zone.
import type { Timed } from '../../../model/change.js';

/** What a recorded line starts with. */
export const STAMP = /\d{4}-\d\d-\d\d\.\d\d:\d\d:\d\d\.\d{6}\|/;
export const STAMP_LENGTH = 27;

const STAMP_HERE = new RegExp(STAMP, 'y');

/** The start of the next stamp, or Infinity. Its bar is much quicker to search for than its digits. */
export function findStamp(text: string, from: number): number {
  for (let bar = from + STAMP_LENGTH - 2; (bar = text.indexOf('|', bar + 1)) >= 0; ) {
    if (text.charCodeAt(bar - 7) !== 0x2e) continue;
    const start = (STAMP_HERE.lastIndex = bar + 1 - STAMP_LENGTH);
    if (STAMP_HERE.test(text)) return start;
  }
  return Infinity;
}

/** Reads stamps. Neighbours mostly share their second, so that is kept ready. */
export function stampReader(): (line: string) => Required<Timed> | undefined {
  let [written, iso, ms] = ['\n', '', NaN];
  return (line) => {
    if (line.slice(0, 20) !== written) {
      written = line.slice(0, 20);
      iso = [written.slice(0, 10), written.slice(11)].join('T');
      ms = Date.parse(`${iso}000Z`);
    }
    const micros = line.slice(20, 26);
    return Number.isNaN(ms)
      ? undefined
      : { time: ms + Math.floor(Number(micros) / 1000), recordedTime: iso + micros };
  };
}

/** Microseconds since the epoch, for ordering. */
export function microsOf({ time, recordedTime }: Timed): number | undefined {
  return time === undefined ? undefined : time * 1000 + (recordedTime ? Number(recordedTime.slice(23)) : 0);
}
