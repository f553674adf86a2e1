// Tells the JSON formats apart by their shape.
import type { Marker } from '../../../model/change.js';
import { hasSecretKeys, MASK } from '../../../model/secrets.js';
import { looksLikeTuple, readTuple, type SavedChange } from '../../../model/tuple/read.js';
import { type Json, JsonObject } from '../../../support/json-value.js';
import { LineError } from '../../../support/line-error.js';
import { counted } from '../../../support/wording.js';
import { looksLikeMultiAsic, readConfig, readMultiAsic } from './config-db.js';
import { looksFlat, looksLikeRedisDump, readWholeKeys, type ShapeHints } from './flat.js';
import { refusePatch, refuseYang } from './foreign.js';
import type { Input } from './input.js';
import type { Container, OnRepeat } from './json.js';
import type { JsonListener } from './json-stream.js';
import { packEntry } from './redis-dump.js';
import { packRows, quotedName } from './rows.js';
import { readSwssconfigItem } from './swssconfig.js';

export interface ReadingRules extends ShapeHints {
  /** What to do about a name that is given twice with different values. */
  readonly repeats: 'refuse' | 'last-wins';
  /** Take nothing but tuples, one to a line. */
  readonly follows?: boolean;
}

const TUPLE_OBJECTS = ['fields', 'prev', 'names'];

/** Gathers tuples in `tuples`, and puts the rows of any other format into `input`. */
export class JsonReader implements JsonListener {
  readonly tuples: (SavedChange | Marker)[] = [];
  isInLog = false;
  readonly #input: Input;
  readonly #rules: ReadingRules;
  #shape: 'lines' | 'list' | 'ended' | undefined;
  #repeats = 0;
  #firstRepeat = '';

  constructor(input: Input, rules: ReadingRules) {
    this.#input = input;
    this.#rules = rules;
    if (rules.follows) this.#shape = 'lines';
  }

  /** Whether it was one document, whose last bracket shows that nothing is missing. */
  get isClosed(): boolean {
    return this.#shape === 'ended';
  }

  get repeatNote(): string | undefined {
    const all = this.#repeats > 1 ? ` (${counted(this.#repeats, 'name')} are repeated)` : '';
    return this.#repeats === 0 ? undefined : `${this.#firstRepeat}; the last one wins, as on the switch${all}`;
  }

  readonly onRepeat: OnRepeat = (name, line, earlierLine, parents) => {
    const isSecret = parents.some(
      (parent) => !Array.isArray(parent) && hasSecretKeys(parent.names.at(-1) ?? ''),
    );
    // An object is checked once it has ended, so its own name is the last of its parent.
    const text = `${quotedName(isSecret ? MASK : name)} is also on line ${earlierLine}, with another value`;
    if (this.#rules.repeats === 'refuse') throw new LineError(line, `${text}; keep one`);
    if (this.#repeats++ === 0) this.#firstRepeat = `line ${line}: ${text}`;
  };

  onMember(value: Json, line: number, parents: readonly Container[]): Json | undefined {
    const root = parents[0];
    if (this.#shape === 'lines' || this.#shape === 'ended') return value;
    if (Array.isArray(root)) {
      if (parents.length > 1) return value;
      this.#readItem(value, line);
      return undefined;
    }
    if (TUPLE_OBJECTS.includes(root.names[root.names.length - 1])) return value;
    return parents.length > 1 ? packRows(value) : packEntry(value);
  }

  onDocument(value: Json, line: number): void {
    if (this.#shape === 'ended') throw new LineError(line, 'more follows the end of the JSON document');
    if (this.#shape === 'lines' || (!this.#shape && looksLikeTuple(value))) {
      if (!this.#shape) refusePatch(value, line);
      this.#shape = 'lines';
      const item = readTuple(value, line);
      this.isInLog = item.time !== undefined;
      return void this.tuples.push(item);
    }
    if (Array.isArray(value)) for (const item of value) this.#readItem(item, line);
    else if (value instanceof JsonObject) this.#readObject(value);
    else
      throw new LineError(
        line,
        'expected tuples, a config_db.json, a redis-dump, a flat file, an swssconfig list or a recording',
      );
    this.#shape = 'ended';
  }

  #readItem(item: Json, line: number): void {
    if (!this.#shape) {
      refusePatch(item, line);
      this.#shape = 'list';
      if (!looksLikeTuple(item)) this.#input.format = 'swssconfig';
    }
    if (this.#input.format === 'tuples') this.tuples.push(readTuple(item, line));
    else readSwssconfigItem(this.#input, item, line);
  }

  #readObject(root: JsonObject): void {
    const input = this.#input;
    for (let i = 0; i < root.values.length; i++) root.values[i] = packEntry(root.values[i]);
    refuseYang(root);
    if (looksLikeRedisDump(root)) input.format = 'redis-dump';
    else if (looksFlat(root, this.#rules)) input.format = 'flat';
    else input.format = looksLikeMultiAsic(root) ? 'multi-asic' : 'config';

    if (input.hasWholeKeys) readWholeKeys(input, root);
    else if (input.format === 'config') readConfig(input, root);
    else readMultiAsic(input, root);

    const [skipped] = input.skipped.values();
    const isEmpty = input.sections.every(({ rows, bareTables }) => rows.length + bareTables.length === 0);
    if (skipped && isEmpty && input.format !== 'redis-dump')
      throw new LineError(
        root.line,
        `no row was understood: ${quotedName(skipped[0])} is neither a table, whose name starts with a capital, nor a hash`,
      );
  }
}
