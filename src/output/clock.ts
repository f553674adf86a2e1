let lastTime = NaN;
let lastClock = '';

/** Local time of day, with milliseconds. */
export function clock(time: number): string {
  if (time === lastTime) return lastClock;
  const date = new Date((lastTime = time));
  return (lastClock = `${date.toTimeString().slice(0, 8)}.${String(date.getMilliseconds()).padStart(3, '0')}`);
}
