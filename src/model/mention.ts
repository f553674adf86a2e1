// Whether a text holds a name or an address as a whole, and not as a part of a longer one.
import { longestOf } from '../support/collections.js';
import { InputError } from '../support/errors.js';
import { option } from '../support/option-names.js';

const IPV4 = /^\d{1,3}(\.\d{1,3}){3}(\/\d+)?$/;
/** An IPv6 or a MAC address. */
const HEX_ADDRESS = /^[\da-f]{0,4}(:[\da-f]{0,4}){2,7}(\.\d{1,3}){0,3}(\/\d+)?$/i;

function literal(text: string): string {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
}

/** `after` is what else must not follow. */
function patternOf(text: string, after = ''): string {
  if (IPV4.test(text)) return `(?<!\\w|\\d\\.)${literal(text)}(?!\\w|\\.\\d${after})`;
  // A colon may also be the separator of a key, as in `Vlan2:2000:1::1`, so only one after a group goes on an address.
  if (HEX_ADDRESS.test(text))
    return `(?<!\\w|(?<![\\w.])[\\da-f]{1,4}:|::)${literal(text)}(?!\\w|:[\\da-f]{1,4}(?!\\w)|::|\\.\\d${after})`;
  const edge = (character: string, lookaround: string): string =>
    /[\p{L}\p{N}_]/u.test(character) ? `(?${lookaround}[\\p{L}\\p{N}_])` : '';
  return edge(text[0], '<!') + literal(text) + edge(text[text.length - 1], '!');
}

/** APPL_DB stores a host route without its mask. */
function withoutHostMask(wanted: string): string {
  return wanted.replace(HEX_ADDRESS.test(wanted) ? /\/128$/ : IPV4.test(wanted) ? /\/32$/ : /^$/, '');
}

/** A part that every mention of `wanted` holds exactly. */
export function requiredPartOf(wanted: string): string {
  const bare = withoutHostMask(wanted);
  return HEX_ADDRESS.test(wanted) ? longestOf(bare.split(/[a-f]/i)) : bare;
}

/** Gives a test of whether a key, a value or a name mentions `wanted`. */
export function mentionTest(wanted: string): (text: string) => boolean {
  if (wanted === '') throw new InputError(`${option('mentions')} needs a text to look for`);
  const [isHex, bare] = [HEX_ADDRESS.test(wanted), withoutHostMask(wanted)];
  const patterns = bare === wanted ? [patternOf(wanted)] : [patternOf(wanted), patternOf(bare, '|/\\d')];
  // ASIC_DB has MAC addresses in upper case, and APPL_DB in lower.
  const pattern = new RegExp(patterns.join('|'), isHex ? 'iu' : 'u');
  return (text) => (isHex || text.includes(bare)) && pattern.test(text);
}
