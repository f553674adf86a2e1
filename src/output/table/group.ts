// Which rows share a grid, and how their keys and fields read there.
import { objectTypeOf } from '../../model/asic.js';
import type { Change } from '../../model/change.js';
import { refLabel } from '../../model/database-ref.js';
import { decodeRow, isListName } from '../../model/fields.js';
import { keyOid } from '../../model/oid.js';
import { type Row, withoutPlaceholder } from '../../model/row.js';
import { groupBy } from '../../support/collections.js';
import { escapeText } from '../../support/escape.js';
import { sortNaturally } from '../../support/natural-order.js';
import { counted, grouped } from '../../support/wording.js';
import { repeatedPrefix, withoutPrefix } from '../field-words.js';
import type { FormatOptions } from '../format.js';
import { type Names, withNames } from '../oid-names.js';
import { Column } from './column.js';

/** An OID ends in 12 digits of index, and those before them give its object type. */
const OID_TYPE = /^oid:0x([\da-f]+)[\da-f]{12}(?::|$)/;

export function cell(text: string, names: Names): string {
  return withNames(escapeText(text), names);
}

/** A row as users see it, but with its lists left as text: a long one would take far more memory as items. */
export function shownRow(stored: Row): Row {
  const row = withoutPlaceholder(stored);
  if (!row.some(isListName)) return row;
  const decoded = decodeRow(row.map((text, i) => (i % 2 === 1 && text.isWellFormed() ? '' : text)));
  return row.map((text, i) => (i % 2 === 1 ? text : String(decoded[i])));
}

/** A table, or its rows of one kind of object. */
export class Group {
  readonly changes: readonly Change[];
  readonly title: string;
  /** `4 rows` */
  readonly size: string;
  readonly #options: FormatOptions;
  readonly #prefix: string;
  readonly #keyStart: number;

  private constructor(changes: readonly Change[], tableSize: number, options: FormatOptions) {
    const [first] = changes;
    const type = objectTypeOf(first.table, first.key);
    const title = [options.labelled && refLabel(first.ref), first.table, type];
    const share = type || changes.length === tableSize ? '' : `${grouped(changes.length)} of `;
    this.changes = changes;
    this.title = escapeText(title.filter(Boolean).join(' '));
    this.size = first.type ?? share + counted(share ? tableSize : changes.length, 'row');
    this.#options = options;
    this.#prefix = repeatedPrefix(first, options.raw);
    this.#keyStart = type ? type.length + 1 : 0;
  }

  /** Objects of different types have different fields, so each type gets a grid of its own. */
  static split(table: readonly Change[], options: FormatOptions): Group[] {
    const kinds = groupBy(table, ({ table, key }) => objectTypeOf(table, key) ?? OID_TYPE.exec(key)?.[1]);
    return Array.from(kinds.values(), (changes) => new Group(inObjectOrder(changes), table.length, options));
  }

  /** The key, less the object type that the title gives. */
  id({ key }: Change): string {
    return this.#keyStart === 0 ? key : key.slice(this.#keyStart);
  }

  fieldTitle(name: string, names?: Names): string {
    return cell(withoutPrefix(name, this.#prefix), names);
  }

  /** No column for a table that is one hash, and so has no keys. */
  keyColumns(): Column[] {
    const keys = this.changes.map((change) => cell(this.id(change), change.names));
    return keys.some((key) => key !== '') ? [new Column('key', keys)] : [];
  }

  /** What is known of the rows besides their fields. The titles are in brackets, to tell them from fields. */
  remarkColumns(): Column[] {
    const remarks: Record<string, (change: Change) => string | undefined> = {
      '(time)': ({ recordedTime }) => recordedTime,
      '(partial)': ({ partial }) => (partial && !this.#options.isFiltered ? 'yes' : undefined),
      '(failed)': ({ error }) => error && escapeText(error),
    };
    return Object.entries(remarks)
      .filter(([, remark]) => this.changes.some(remark))
      .map(([title, remark]) => new Column(title, this.changes.map(remark)));
  }
}

/** Rows that are keyed by OID: first those with a name, which is what people look for, and then by number. */
function inObjectOrder(changes: Change[]): Change[] {
  if (!keyOid(changes[0].key)) return changes;
  const named = changes.map((change) => ({ change, name: change.names?.get(keyOid(change.key) ?? '') }));
  return [
    ...sortNaturally(
      named.filter(({ name }) => name),
      ({ name }) => name ?? '',
    ).map(({ change }) => change),
    // The OIDs of a type are of one length, and natural order would misread their hex digits.
    ...named
      .filter(({ name }) => !name)
      .map(({ change }) => change)
      .sort((a, b) => (a.key < b.key ? -1 : 1)),
  ];
}
