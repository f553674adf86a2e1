import type { Place } from '../../model/change.js';
import { InputError } from '../../model/errors.js';
import { Masker } from '../../model/secrets.js';
import { type FormatName, isForPeople } from '../../output/format.js';
import { Report } from '../../output/report.js';
import { chooseStyle, type Style } from '../../output/style.js';
import type { Invocation } from './context.js';
import type { GlobalOptions } from './options.js';

type Call = Invocation<GlobalOptions>;

/** The formats that a command takes. The first is its default on a terminal. */
export const STREAM_FORMATS: readonly FormatName[] = ['pretty', 'jsonl', 'tsv'];
export const CHANGE_FORMATS: readonly FormatName[] = [...STREAM_FORMATS, 'table'];
export const LISTING_FORMATS: readonly FormatName[] = ['table', ...STREAM_FORMATS];

export function chooseFormat({ options, stdout }: Call, allowed: readonly FormatName[]): FormatName {
  const format = options.output ?? (stdout.isTerminal ? allowed[0] : 'jsonl');
  if (!allowed.includes(format))
    throw new InputError(`this command cannot print ${format}; give -o one of ${allowed.join(', ')}`);
  return format;
}

export function styleOf({ options, stdout, env }: Call): Style {
  return chooseStyle(options.color ?? 'auto', stdout.isTerminal, env);
}

export function columnsOf({ stdout, env }: Call): number | undefined {
  return stdout.columns ?? (Number(env.COLUMNS) || undefined);
}

export function maskerFor({ options }: Call, format: FormatName): Masker | undefined {
  const forPeople = isForPeople(format);
  return options.redact || (forPeople && !options.showSecrets)
    ? new Masker({ flagChanges: forPeople })
    : undefined;
}

export interface ReportShape {
  readonly labelled?: boolean;
  readonly showsChanges?: boolean;
  readonly sort?: boolean;
  readonly namespaces?: readonly Place[];
}

export function openReport(call: Call, format: FormatName, shape: ReportShape): Promise<Report> {
  return Report.open(call.stdout, {
    format,
    raw: call.options.raw ?? false,
    style: styleOf(call),
    columns: isForPeople(format) ? columnsOf(call) : undefined,
    masker: maskerFor(call, format),
    labelled: shape.labelled ?? false,
    showsChanges: shape.showsChanges ?? false,
    sort: shape.sort ?? false,
    namespaces: shape.namespaces,
  });
}
