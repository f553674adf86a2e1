/** A hash as stored: name, value, name, value. An object would reorder `"10"` and mishandle `__proto__`. */
export type Row = readonly string[];

/** Redis has no empty hash, so SONiC stores `NULL` = `NULL` in a row without fields. */
export const PLACEHOLDER = 'NULL';
export const EMPTY_ROW: Row = [PLACEHOLDER, PLACEHOLDER];

export function isPlaceholder(name: string, value: string): boolean {
  return name === PLACEHOLDER && value === PLACEHOLDER;
}

export function toMap(row: Row): Map<string, string> {
  const fields = new Map<string, string>();
  for (let i = 0; i < row.length; i += 2) fields.set(row[i], row[i + 1]);
  return fields;
}

export function fromMap(fields: ReadonlyMap<string, string>): Row {
  const row: string[] = [];
  for (const [name, value] of fields) row.push(name, value);
  return row;
}

export function storedValue(row: Row, name: string): string | undefined {
  for (let i = 0; i < row.length; i += 2) if (row[i] === name) return row[i + 1];
  return undefined;
}

export function keepFields(row: Row, keep: (name: string, value: string) => boolean): Row {
  const kept: string[] = [];
  for (let i = 0; i < row.length; i += 2) if (keep(row[i], row[i + 1])) kept.push(row[i], row[i + 1]);
  return kept;
}

export function withoutPlaceholder(row: Row): Row {
  return row.includes(PLACEHOLDER) ? keepFields(row, (name, value) => !isPlaceholder(name, value)) : row;
}

export interface FieldChange {
  readonly name: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
}

/** The stored fields that differ. Order is ignored, because Redis reorders a hash as it grows. */
export function compareRows(before: Row, after: Row): FieldChange[] {
  const left = toMap(before);
  const changes: FieldChange[] = [];
  for (let i = 0; i < after.length; i += 2) {
    const name = after[i];
    const old = left.get(name);
    if (old !== after[i + 1]) changes.push({ name, before: old, after: after[i + 1] });
    left.delete(name);
  }
  for (const [name, value] of left) changes.push({ name, before: value, after: undefined });
  return changes;
}

export function sameRow(a: Row | undefined, b: Row | undefined): boolean {
  if (!a || !b) return a === b;
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i += 2) {
    if (a[i] !== b[i]) return compareRows(a, b).length === 0;
    if (a[i + 1] !== b[i + 1]) return false;
  }
  return true;
}

/** Whether two rows look the same to a user, who sees the placeholder only with `raw`. */
export function looksSame(a: Row | undefined, b: Row | undefined, raw: boolean): boolean {
  return raw || !a || !b ? sameRow(a, b) : sameRow(withoutPlaceholder(a), withoutPlaceholder(b));
}

/** A row held for long. One flat string takes a third of the memory of an array of them. */
export type PackedRow = string | Row;

export function packRow(row: Row): PackedRow {
  for (const text of row) if (text.includes('\0')) return row;
  return row.length === 0 ? row : row.join('\0');
}

export function unpackRow(packed: PackedRow): Row {
  return typeof packed === 'string' ? packed.split('\0') : packed;
}

/** Of a name that comes twice, the last value counts. */
export function withoutRepeats(row: Row): Row {
  if (row.length > 32) return fromMap(toMap(row));
  for (let i = 2; i < row.length; i += 2)
    for (let j = 0; j < i; j += 2) if (row[i] === row[j]) return fromMap(toMap(row));
  return row;
}

/** Whether a row would pack into this, without the cost of packing it. */
export function packsInto(row: Row, packed: PackedRow | undefined): boolean {
  if (typeof packed !== 'string') return false;
  let at = 0;
  for (const text of row) {
    const end = packed.indexOf('\0', at);
    if (packed.slice(at, end < 0 ? undefined : end) !== text) return false;
    at += text.length + 1;
  }
  return at === packed.length + 1;
}
