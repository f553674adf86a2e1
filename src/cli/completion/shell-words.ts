export interface ShellLine {
  /** The last word is the one being typed, and may be empty. */
  readonly words: string[];
  /** The quote that is still open at the cursor. */
  readonly openQuote: string;
}

/** Splits a half-typed line as a shell would. Nothing is expanded or run. */
export function splitLine(line: string): ShellLine {
  const words = [''];
  let openQuote = '';
  let inWord = false;
  for (let at = 0; at < line.length; at++) {
    const character = line[at];
    if (!openQuote && /\s/.test(character)) {
      if (inWord) words.push('');
      inWord = false;
      continue;
    }
    inWord = true;
    if (character === openQuote) openQuote = '';
    else if (!openQuote && `'"`.includes(character)) openQuote = character;
    else words[words.length - 1] += character === '\\' && openQuote !== "'" ? (line[++at] ?? '') : character;
  }
  return { words, openQuote };
}

/** bash inserts a candidate as it is, in place of `replaced`, the end of the word as it was typed. */
export function forBash(candidate: string, { words, openQuote }: ShellLine, replaced: string): string {
  const kept = words[words.length - 1].length - splitLine(openQuote + replaced).words[0].length;
  const text = candidate.slice(Math.max(0, kept));
  if (openQuote === "'") return text.replaceAll("'", `'\\''`);
  if (openQuote === '"') return text.replace(/["$`\\]/g, '\\$&').replaceAll('!', `"'!'"`);
  return text.replace(/[^\w@%+=:,./\u0080-\uffff-]/g, '\\$&');
}
