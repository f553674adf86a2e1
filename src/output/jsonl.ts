import { tupleLines } from '../model/tuple/line.js';
import type { Format, FormatOptions } from './format.js';

export function jsonlFormat({ raw }: Pick<FormatOptions, 'raw'>): Format {
  const lineOf = tupleLines(raw);
  return {
    add(items) {
      let text = '';
      for (const item of items) text += lineOf(item);
      return text;
    },
  };
}
