import { changeOf } from '../../dist/lib/model/change.js';
import { chooseStyle, PLAIN_STYLE } from '../../dist/lib/output/style.js';

export const CONFIG = { db: 'CONFIG_DB', id: 4, separator: '|' };
export const ASIC = { db: 'ASIC_DB', id: 1, separator: ':' };
export const COUNTERS = { db: 'COUNTERS_DB', id: 2, separator: ':' };
export const COLOURS = chooseStyle('always', true, {});

const flat = (fields) => fields && Object.entries(fields).flat();

/** A change whose rows are given as objects. `more` may hold `prev`, `names` and any other member. */
export function change(ref, redisKey, fields, { prev, names, ...more } = {}) {
  return {
    ...changeOf(ref, redisKey, flat(fields), flat(prev)),
    ...(names && { names: new Map(Object.entries(names)) }),
    ...more,
  };
}

export function recordedAt(recordedTime) {
  return { recordedTime, time: Date.parse(`${recordedTime}Z`), cause: 'event' };
}

export function render(makeFormat, changes, options = {}) {
  const format = makeFormat({ style: PLAIN_STYLE, raw: false, ...options });
  return format.add(changes) + [...(format.end?.() ?? [])].join('');
}

export function linesOf(text) {
  return text.split('\n').slice(0, -1);
}
