/** `2027-01-04T11:40:24.000` in the local zone. */
export function localIso(time: number): string {
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, -1);
}
