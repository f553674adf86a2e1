import { splitList } from '../support/glob.js';
import type { DatabaseRef } from './database-ref.js';

/** Some names, every one that there is, or undefined for the default. */
export type Choice = readonly string[] | 'all' | undefined;

/** Which databases of a switch or a file are meant. */
export interface Scope {
  readonly databases: Choice;
  readonly namespaces: Choice;
}

/** From a name, an id, a comma list, `all`, or an array of those. */
export function parseChoice(given: string | number | readonly (string | number)[] | undefined): Choice {
  if (given === undefined) return undefined;
  const names = [...new Set(splitList([given].flat().join()))];
  return names.length === 1 && names[0].toLowerCase() === 'all' ? 'all' : names;
}

export function isSeveral(choice: Choice): boolean {
  return choice === 'all' || (choice !== undefined && choice.length > 1);
}

/** The name, if exactly one was given. */
export function onlyName(choice: Choice): string | undefined {
  return isSeveral(choice) ? undefined : choice?.[0];
}

/** The scope with `all` for a part that it left open, where files turn out to hold several. */
export function scopeSpanning({ databases, namespaces }: Scope, refs: readonly DatabaseRef[]): Scope {
  const spanned = (part: 'db' | 'namespace'): Choice =>
    new Set(refs.map((ref) => ref[part])).size > 1 ? 'all' : undefined;
  return { databases: databases ?? spanned('db'), namespaces: namespaces ?? spanned('namespace') };
}
