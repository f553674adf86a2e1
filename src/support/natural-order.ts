/**
 * A string whose plain order is the natural order of `text`: Ethernet4 before Ethernet12, and upper
 * case before lower case, as `config save` has it. A number is led by its length.
 */
function naturalKey(text: string): string {
  const parts: string[] = [];
  let start = 0;
  let padded = false;
  for (let at = 0; at < text.length; at++) {
    if (!isDigit(text, at)) continue;
    parts.push(text.slice(start, at));
    while (text[at] === '0' && isDigit(text, at + 1)) {
      padded = true;
      at++;
    }
    start = at;
    while (isDigit(text, at + 1)) at++;
    parts.push(String.fromCharCode(1, at + 1 - start));
  }
  // Text with leading zeros ends with itself, to order `01` and `1` the same way every time.
  parts.push(text.slice(start), padded ? `\0${text}` : '');
  return parts.join('');
}

function isDigit(text: string, at: number): boolean {
  const code = text.charCodeAt(at);
  return code >= 0x30 && code <= 0x39;
}

export function sortNaturally<T>(items: Iterable<T>, textOf: (item: T) => string): T[] {
  return Array.from(items, (item) => ({ item, key: naturalKey(textOf(item)) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ item }) => item);
}
