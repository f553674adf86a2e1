/** `1 row`, `1,200 rows`. Grouped by hand: loading Intl costs more than a whole `set`. */
export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** Quotes a user's text inside a message, cut so that the message stays one line. */
export function quoted(text: string): string {
  return `'${text.length > 120 ? `${text.slice(0, 117)}...` : text}'`;
}

/** One word of a POSIX shell command. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
