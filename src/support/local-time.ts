/** `2027-01-04T11:40:24.000` in the local zone. */
export function localIso(time: number): string {
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, -1);
}

/** `+01:00`: that of the local zone at this time. */
export function localOffset(time: number): string {
  return new Date(time).toTimeString().replace(/^.*?GMT(...)(..).*/, '$1:$2');
}

/** The later time that the local clock shows alike, if it is set back in between. */
export function repeatOf(time: number): number | undefined {
  const later =
    time + (new Date(time + 86_400_000).getTimezoneOffset() - new Date(time).getTimezoneOffset()) * 60_000;
  return later > time && localIso(later) === localIso(time) ? later : undefined;
}
