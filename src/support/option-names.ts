// A message that names an option must say `--via table` on the command line and `via: 'table'` in the
// library. So it carries the name between lone high surrogates, which no user's text can hold.

const MENTION = /\ud800([\w.]+)(?:\ud801(.*?))?\ud802/gsu;

export type OptionSpelling = (name: string, value: string | undefined) => string;

/** Names an option inside a message, by its name in the library. */
export function option(name: string, value?: string): string {
  return `\ud800${name}${value === undefined ? '' : `\ud801${value}`}\ud802`;
}

function inLibrary(name: string, value: string | undefined): string {
  return `the option ${name}${value === undefined ? '' : `: '${value}'`}`;
}

export function spellOptions(text: string, spell: OptionSpelling = inLibrary): string {
  return text.replace(MENTION, (_, name: string, value: string | undefined) => spell(name, value));
}
