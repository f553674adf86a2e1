// At a warm start, orchagent records STATE_DB's learnt addresses exactly as it records APPL_DB's FDB_TABLE.
import { storedValue } from '../../../model/row.js';
import type { RowRequest } from './operation.js';

export const FDB_TABLE = 'FDB_TABLE';
/** Only a warm start shows orchagent the state that it has written to a port's row. */
export const WARM_SIGN = '|oper_status:';
/** Nothing marks the end of those lines. They come within seconds, and a margin costs only rows that are left unknown. */
const WARM_START_MS = 300_000;

export class WarmStart {
  #endsAt = -Infinity;
  #isWarm = false;

  begin(time = 0): void {
    this.#endsAt = time + WARM_START_MS;
    this.#isWarm = false;
  }

  /** Hears each request, and says whether it may be a row of STATE_DB. A static address is in both databases. */
  doubts({ redisKey, fields }: RowRequest, time = 0): boolean {
    if (time > this.#endsAt) return false;
    this.#isWarm ||=
      redisKey.startsWith('PORT_TABLE:') && ['lanes', 'oper_status'].every((name) => storedValue(fields, name));
    return this.#isWarm && redisKey.startsWith(`${FDB_TABLE}:`) && storedValue(fields, 'type') === 'dynamic';
  }
}
