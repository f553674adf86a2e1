// Checks for callers that have no types.
import { InputError } from './errors.js';
import { quoted } from './wording.js';

export function checkMembers(what: string, given: unknown, members: readonly string[]): void {
  if (Object.prototype.toString.call(given) !== '[object Object]')
    throw new InputError(`${what} must be a plain object`);
  const unknown = Object.keys(given as object).find((name) => !members.includes(name));
  if (unknown !== undefined)
    throw new InputError(`${what} has no ${quoted(unknown)}; its members are ${members.join(', ')}`);
}

export function checkStrings(name: string, list: unknown): void {
  if (list !== undefined && !(Array.isArray(list) && list.every((item) => typeof item === 'string')))
    throw new InputError(`${name} must be an array of strings`);
}
