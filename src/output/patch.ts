import type { PatchOperation } from '../model/patch.js';
import { quoteJson } from '../support/escape.js';

/** A JSON array with one operation to a line, safe on a terminal. */
export function* patchPieces(operations: readonly PatchOperation[]): Generator<string> {
  for (const [i, operation] of operations.entries()) yield `${i === 0 ? '[' : ','}\n  ${quoteJson(operation)}`;
  yield operations.length === 0 ? '[]\n' : '\n]\n';
}
