import { fragmentCause } from '../../model/tuple/fragment.js';
import { JsonObject } from '../../support/json-value.js';
import { inFile, LineError } from '../../support/line-error.js';
import { looksLikeMultiAsic, readConfig, readMultiAsic } from './config-db.js';
import { looksFlat, readFlat } from './flat.js';
import { Input } from './input.js';
import { type Document, parseDocuments } from './json.js';
import { looksLikeRedisDump, readRedisDump } from './redis-dump.js';
import { readSwssconfig } from './swssconfig.js';
import { countLineBreaks, decodeText, type TextSource } from './text.js';
import { looksLikeTuple, readTuple } from './tuples.js';

export interface ShapeHints {
  readonly separator?: string;
  readonly forConfigDb: boolean;
}

function refuseFragment(text: string, firstLine: number): void {
  const cause = fragmentCause(text);
  if (cause !== undefined)
    throw new LineError(
      firstLine + countLineBreaks(text.trimEnd()),
      `the dump that wrote this did not finish: ${cause}`,
    );
}

/** Reads a whole file in any of the formats, told apart by their shape. */
export function parseInput(name: string, bytes: Buffer, hints: ShapeHints): Input {
  const input = new Input(name);
  inFile(name, () => {
    let mode: 'tuples' | 'document' | undefined;
    const text = decodeText(bytes);
    refuseFragment(text, 1);
    for (const document of parseDocuments(text)) {
      if (mode === 'document') throw new LineError(document.line, 'more follows the end of the JSON document');
      mode ??= looksLikeTuple(document.value) ? 'tuples' : 'document';
      if (mode === 'tuples') readTuple(input, document.value, document.line);
      else readDocument(input, document, hints);
    }
  });
  return input;
}

function readDocument(input: Input, { value: root, line }: Document, hints: ShapeHints): void {
  if (Array.isArray(root)) {
    if (root.length === 0 || looksLikeTuple(root[0])) for (const tuple of root) readTuple(input, tuple, line);
    else {
      input.format = 'swssconfig';
      readSwssconfig(input, root, line);
    }
  } else if (!(root instanceof JsonObject)) {
    throw new LineError(
      line,
      'expected tuples, a config_db.json, a redis-dump, a flat file or an swssconfig list',
    );
  } else if (looksLikeRedisDump(root)) {
    input.format = 'redis-dump';
    readRedisDump(input, root);
  } else if (looksFlat(root, hints.separator, hints.forConfigDb)) {
    input.format = 'flat';
    readFlat(input, root);
  } else if (looksLikeMultiAsic(root)) {
    input.format = 'multi-asic';
    readMultiAsic(input, root);
  } else {
    input.format = 'config';
    readConfig(input, root);
  }
}

/** Tuples as they arrive. Those before a bad line are still handed out. */
export async function* followInput(source: TextSource): AsyncGenerator<Input> {
  let firstLine = 1;
  for await (const bytes of source.lineRuns()) {
    const input = new Input(source.name);
    try {
      inFile(source.name, () => {
        const text = decodeText(bytes, firstLine);
        refuseFragment(text, firstLine);
        for (const { value, line } of parseDocuments(text, firstLine)) readTuple(input, value, line);
        firstLine += countLineBreaks(text);
      });
    } catch (error) {
      yield input;
      throw error;
    }
    yield input;
  }
}
