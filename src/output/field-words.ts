// Fields as words on a line: `mtu=9100`, or `mtu 9100 -> 1500`.
import { attributePrefix, objectTypeOf } from '../model/asic.js';
import type { Change } from '../model/change.js';
import { type DecodedRow, decodeRow, type FieldValue } from '../model/fields.js';
import { OID_START } from '../model/oid.js';
import type { Row } from '../model/row.js';
import { MASK } from '../model/secrets.js';
import { obtain } from '../support/collections.js';
import { escapeText } from '../support/escape.js';
import { fieldChanges, increase, type ShownChange } from './field-changes.js';
import { orderedBy, perFieldOrder } from './field-order.js';
import type { FormatOptions } from './format.js';
import { type Names, namesBefore, withNames } from './oid-names.js';
import { paintValue, type Style } from './style.js';

/** Quoted where its end would otherwise be hard to see. */
export function quoteWord(text: string): string {
  return text === '' || (text.includes(' ') && !text.startsWith(`${MASK} `))
    ? `"${text.replaceAll('"', '\\"')}"`
    : text;
}

function word(value: FieldValue, names: Names): string {
  return withNames(quoteWord(escapeText(String(value))), names);
}

/** What the field names of this row begin with, and people do not need to see. */
export function repeatedPrefix({ table, key, row, prev }: Change, raw: boolean): string {
  if (raw) return '';
  const type = objectTypeOf(table, key);
  if (type) return attributePrefix(type);
  const counter =
    key.startsWith(OID_START) && (row ?? prev)?.find((name, i) => i % 2 === 0 && name.startsWith('SAI_'));
  return (counter && /^SAI_\w+?_STAT_/.exec(counter)?.[0]) || '';
}

export function withoutPrefix(name: string, prefix: string): string {
  return prefix !== '' && name.length > prefix.length && name.startsWith(prefix)
    ? name.slice(prefix.length)
    : name;
}

/** A field's place in its row, and its `name=`, unless that holds an OID, whose name may change. */
interface Opening {
  readonly i: number;
  readonly text: string | undefined;
}

export class FieldWords {
  readonly #raw: boolean;
  readonly #style: Style;
  readonly #mark: string;
  readonly #sort: ReturnType<typeof orderedBy>;
  readonly #openings = new Map<string, (row: DecodedRow) => Opening[]>();

  /** `mark` goes wherever a line may be broken. */
  constructor({ raw, style, fields }: Pick<FormatOptions, 'raw' | 'style' | 'fields'>, mark = '') {
    this.#raw = raw;
    this.#style = style;
    this.#mark = mark;
    this.#sort = orderedBy(fields);
  }

  #opening(name: string, prefix: string, names?: Names): string {
    return this.#style.quiet(`${word(withoutPrefix(name, prefix), names)}=`);
  }

  /** Rows of a table share their names, so each `name=` is made once. */
  #openingsOf(row: DecodedRow, prefix: string): Opening[] {
    const make = (): ((row: DecodedRow) => Opening[]) =>
      perFieldOrder((row, indexes) =>
        this.#sort(indexes, (i) => String(row[i])).map((i) => {
          const name = String(row[i]);
          return { i, text: name.includes(OID_START) ? undefined : this.#opening(name, prefix) };
        }),
      );
    return obtain(this.#openings, prefix, make)(row);
  }

  /** Every field of a row of `change`. */
  row(row: Row, change?: Change, paint = (text: string) => text): string {
    const fields = decodeRow(row, this.#raw);
    const prefix = change ? repeatedPrefix(change, this.#raw) : '';
    const gap = `${this.#mark} `;
    let text = '';
    for (const { i, text: ready } of this.#openingsOf(fields, prefix)) {
      const opening = ready ?? this.#opening(String(fields[i]), prefix, change?.names);
      text += (text === '' ? opening : gap + opening) + paint(word(fields[i + 1], change?.names));
    }
    return text || this.#style.quiet('(no fields)');
  }

  /** Only the fields that differ. Empty if none does. */
  differences(change: Change): string {
    const prefix = repeatedPrefix(change, this.#raw);
    return this.#sort(fieldChanges(change, this.#raw), ({ name }) => name)
      .map((field) => this.#difference(change, field, word(withoutPrefix(field.name, prefix), change.names)))
      .join(`${this.#mark}  `);
  }

  #difference(change: Change, field: ShownChange, name: string): string {
    const style = this.#style;
    const { before, after } = field;
    const shown = (value: FieldValue): string => word(value, change.names);
    const shownOld = (value: FieldValue): string => style.quiet(word(value, namesBefore(change)));
    if (before === undefined) return style.added(`+${name}=`) + paintValue(shown(after ?? ''), style);
    if (after === undefined) return style.removed(`-${name}=`) + shownOld(before);
    if (Array.isArray(before) && Array.isArray(after)) {
      const [old, now] = [new Set(before), new Set(after)];
      const items = [
        ...after
          .filter((item) => !old.has(item))
          .map((item) => style.added('+') + paintValue(shown(item), style)),
        ...before.filter((item) => !now.has(item)).map((item) => style.removed('-') + shownOld(item)),
      ];
      if (items.length > 0) return `${name} ${items.join(`${this.#mark} `)}`;
    }
    return `${name} ${shownOld(before)} -> ${paintValue(shown(after), style)}${increase(change, field)}`;
  }
}
