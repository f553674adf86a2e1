import type { DatabaseRef } from '../model/database-ref.js';
import type { PatchOperation } from '../model/patch.js';
import { MASK, Masker } from '../model/secrets.js';
import { FRAGMENT } from '../model/tuple/fragment.js';
import type { CountedRecord, Look } from '../output/counts.js';
import {
  type AnyFormat,
  FORMAT_NAMES,
  type FormatName,
  isBare,
  isForPeople,
  isLoadable,
} from '../output/format.js';
import { patchPieces } from '../output/patch.js';
import { Printer, writePieces } from '../output/printer.js';
import { chooseStyle, type Style } from '../output/style.js';
import { InputError } from '../support/errors.js';
import type { PatchOptions } from '../swss/diff/patch.js';
import type { RowSummary } from '../swss/tables/summary.js';
import type { Context, Invocation } from './invocation.js';

/** The formats that a command takes. The first is its default on a terminal. */
export const STREAM_FORMATS: readonly FormatName[] = ['pretty', 'jsonl', 'tsv'];
export const CHANGE_FORMATS: readonly FormatName[] = [...STREAM_FORMATS, 'table'];
export const LISTING_FORMATS: readonly FormatName[] = ['table', ...STREAM_FORMATS];

export function chooseFormat<Name extends FormatName | 'patch'>(
  { flags, stdout }: Invocation,
  allowed: readonly Name[],
): Name {
  const wanted = flags.output ?? (stdout.isTerminal ? allowed[0] : 'jsonl');
  const format = allowed.find((name) => name === wanted);
  if (!format)
    throw new InputError(`this command cannot print ${wanted}; give -o one of ${allowed.join(', ')}`);
  return format;
}

export function styleOf({ flags, stdout, env }: Invocation): Style {
  return chooseStyle(flags.color ?? 'auto', stdout.isTerminal, env);
}

export function columnsOf({ stdout, env }: Invocation): number | undefined {
  return stdout.columns ?? (Number(env.COLUMNS) || undefined);
}

export function maskerFor({ flags, stdout }: Invocation, format: AnyFormat): Masker | undefined {
  const forPeople = isForPeople(format);
  const isSeen = forPeople || (isBare(format) && stdout.isTerminal);
  return flags.redact || (isSeen && !flags.showSecrets) ? new Masker({ forPeople }) : undefined;
}

export interface PrintShape {
  readonly labelled?: boolean;
  readonly showsChanges?: boolean;
  readonly sort?: boolean;
  /** A reader may take the output for complete, so output that is cut short must show it. */
  readonly claimsWhole?: boolean;
  readonly namespaces?: readonly DatabaseRef[];
  readonly spansTables?: (separator: string) => boolean;
  readonly skippedTables?: readonly string[];
}

interface FieldFlags {
  readonly field?: readonly string[];
  readonly ignoreField?: readonly string[];
  readonly value?: readonly string[];
}

export function openPrinter(call: Invocation, format: AnyFormat, shape: PrintShape): Promise<Printer> {
  const { field, ignoreField, value } = call.flags as FieldFlags;
  return Printer.open(call.stdout, {
    format,
    raw: call.flags.raw ?? false,
    style: styleOf(call),
    // Asked again for each batch, because a window can be resized during a watch.
    get columns() {
      return format === 'table' ? columnsOf(call) : call.stdout.columns;
    },
    isTerminal: call.stdout.isTerminal,
    fields: value ?? field,
    isFiltered: (field ?? ignoreField) !== undefined,
    spansTables: shape.spansTables,
    skippedTables: shape.skippedTables,
    masker: maskerFor(call, format),
    labelled: shape.labelled ?? false,
    showsChanges: shape.showsChanges ?? false,
    sort: shape.sort ?? false,
    claimsWhole: shape.claimsWhole ?? false,
    namespaces: shape.namespaces,
  });
}

/** Ends the output of a command that failed, if a reader could take it for whole. The flags may not have been parsed. */
export async function writeFragment({ stdout }: Context, args: readonly string[]): Promise<void> {
  const words = args.flatMap(
    (arg) => /^(?:(-o)(.+)|(--output|--value)=(.*))$/s.exec(arg)?.slice(1).filter(Boolean) ?? arg,
  );
  const at = words.findLastIndex((word) => word === '-o' || word === '--output');
  const format =
    at < 0 && words.includes('--value')
      ? 'values'
      : (FORMAT_NAMES.find((name) => at >= 0 && name === words[at + 1]) ?? 'jsonl');
  if (!stdout.isTerminal && isLoadable(format)) await stdout.write(FRAGMENT);
}

function lookOf(call: Invocation, format: FormatName): Look {
  return { format, style: styleOf(call), columns: columnsOf(call), masker: maskerFor(call, format) };
}

export async function printSummary(
  call: Invocation,
  format: FormatName,
  summary: readonly RowSummary[],
): Promise<void> {
  await (await import('../output/summary.js')).writeSummary(call.stdout, lookOf(call, format), summary);
}

/** Prints a short listing of names and counts. */
export async function printCounts(
  call: Invocation,
  format: FormatName,
  records: readonly CountedRecord[],
): Promise<void> {
  const { writeCounts } = await import('../output/counts.js');
  await writeCounts(call.stdout, lookOf(call, format), records);
}

/** Prints a patch. `make` gets the function that masks a change if that was asked for. */
export async function printPatch(
  call: Invocation,
  make: (options: PatchOptions) => Promise<PatchOperation[]>,
): Promise<void> {
  // A secret that changes must not look the same on both sides, or the patch would leave it out.
  const masker = call.flags.redact ? new Masker({ forPeople: true }) : undefined;
  const operations = await make({ shown: (change) => masker?.change(change) ?? change });
  await writePieces(call.stdout, patchPieces(operations));
  if (masker && JSON.stringify(operations).includes(MASK))
    call.notices.note('this patch holds masks in place of secrets, so do not apply it');
}
