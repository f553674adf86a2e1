// Files that SONiC users have at hand and swssctl does not read. Each is named for what it is.
import { type Json, JsonObject, PackedObject } from '../../../support/json-value.js';
import { LineError } from '../../../support/line-error.js';
import { isBytes } from './rows.js';

const PATCH_OPS: readonly unknown[] = ['add', 'remove', 'replace', 'move', 'copy', 'test'];
/** `sonic-port:sonic-port`, `openconfig-interfaces:interfaces`. */
const YANG_NAME = /^[a-z][\w.]*-[\w.-]+:[\w.-]+$/;

/** A line of stderr. */
export const NOTE = /^(swssctl|nohup): /;

export function refusePatch(item: Json, line: number): void {
  if (item instanceof JsonObject && PATCH_OPS.includes(item.get('op')) && item.get('path') !== undefined)
    throw new LineError(line, 'this is a JSON Patch, not rows; apply it with: config apply-patch');
}

export function refuseYang({ names, values, line }: JsonObject): void {
  const isNode = (value: Json): boolean =>
    value instanceof PackedObject ||
    (value instanceof JsonObject && !isBytes(value)) ||
    (Array.isArray(value) && value.some(isNode));
  const isModule = (value: Json, i: number): boolean =>
    (value instanceof JsonObject ? value.values.some(isNode) : Array.isArray(value) && isNode(value)) &&
    YANG_NAME.test(names[i]);
  if (values.some(isModule))
    throw new LineError(
      line,
      'this is YANG JSON, not rows; convert it with: sonic-cfggen -Y FILE --print-data',
    );
}

/** Judges the first bytes of a text. */
export function refuseOtherSyntax(head: string): void {
  const start = head.replace(/^(\s|#.*)+/, '');
  if (NOTE.test(start))
    throw new LineError(
      1,
      "this is a message from stderr, not JSON; if tuples follow, pipe them through: grep '^{'",
    );
  if (/^(---|%YAML|- |["']?[\w|./:-]+["']?:(\s|$))/.test(start))
    throw new LineError(1, 'this is YAML, not JSON; convert it with: sonic-cfggen -y FILE --print-data');
  if (/^<[?!\w]/.test(start))
    throw new LineError(
      1,
      'this is XML, not JSON; convert a minigraph with: sonic-cfggen -m FILE --print-data',
    );
}
