// What swssconfig applies to APPL_DB: [{"TABLE:key": {field: value}, "OP": "SET"}].
import { type Json, JsonObject } from '../../../support/json-value.js';
import { LineError } from '../../../support/line-error.js';
import type { Input } from './input.js';
import { eachMember, rowOfMember } from './rows.js';

export function readSwssconfigItem(input: Input, item: Json, line: number): void {
  if (!(item instanceof JsonObject) || item.names.length !== 2 || item.get('OP') === undefined) {
    throw new LineError(
      item instanceof JsonObject ? item.line : line,
      'an swssconfig item needs one "TABLE:key" and an "OP"',
    );
  }
  const op = item.get('OP');
  if (op !== 'SET' && op !== 'DEL') throw new LineError(item.line, '"OP" must be "SET" or "DEL"');
  const section = input.section({ db: 'APPL_DB' });
  eachMember(item, (redisKey, row, rowLine) => {
    if (redisKey === 'OP') return;
    if (op === 'SET' && row === null) throw new LineError(rowLine, 'a SET needs an object of fields');
    section.rows.push(rowOfMember(section, redisKey, '', op === 'SET' ? row : null, rowLine));
  });
}
