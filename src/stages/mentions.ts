import type { Change, Stage } from '../model/change.js';
import { mentionTest } from '../model/mention.js';
import { oidsIn } from '../model/oid.js';
import type { Row } from '../model/row.js';
import { keeping } from './where.js';

/** Keeps the changes of rows that mentioned each text before or after: in their key, a value, or the name of an OID there. */
export function mentions(...texts: readonly string[]): Stage {
  const tests = texts.map(mentionTest);
  if (tests.length === 0) return (stream) => stream;
  const isIn = ({ key, names }: Change, row: Row | undefined): boolean =>
    tests.every((test) => {
      const oids = names ? [...names].flatMap(([oid, name]) => (test(name) ? oid : [])) : [];
      const holds = (text: string): boolean =>
        test(text) || (oids.length > 0 && oidsIn(text).some((oid) => oids.includes(oid)));
      return holds(key) || !!row?.some((text, i) => i % 2 === 1 && holds(text));
    });
  return Object.assign(keeping(isIn), { needsNames: true, needsMentionOf: texts[0], needsFields: ['*'] });
}
