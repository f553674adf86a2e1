import { isMarker, redisKeyOf } from '../model/change.js';
import type { Format } from './format.js';
import { fieldsJson, nameJson } from '../model/tuple/json-text.js';

/** sonic-db-dump's format, a key to a line. A row without expiry gets no `ttl`, so no loader can delete it. */
export function redisDumpFormat(): Format {
  let separator = '{';
  return {
    add(items) {
      let text = '';
      for (const item of items) {
        if (isMarker(item) || !item.row) continue;
        const expiry = item.ttlMs
          ? `,"ttl":${item.ttlMs / 1000},"expireat":${(Date.now() + item.ttlMs) / 1000}`
          : '';
        text += `${separator}\n  ${nameJson(redisKeyOf(item))}:{"type":"hash","value":${fieldsJson(item.row)}${expiry}}`;
        separator = ',';
      }
      return text;
    },
    end: () => [separator === '{' ? '{}\n' : '\n}\n'],
  };
}
