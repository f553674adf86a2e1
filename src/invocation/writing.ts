// How set, del and load show a write.
import type { Selection } from '../model/selector.js';
import type { FormatName } from '../output/format.js';
import type { Printer } from '../output/printer.js';
import { InputError } from '../support/errors.js';
import { escapeGlob } from '../support/glob.js';
import { counted, grouped } from '../support/wording.js';
import type { Via } from '../swss/write/store-writer.js';
import type { PlanOptions, WritePlan } from '../swss/write/write-plan.js';
import { WriteReport } from '../swss/write/write-result.js';
import type { Invocation } from './invocation.js';
import { CHANGE_FORMATS, chooseFormat, openPrinter, printPatch } from './printing.js';

export type WriteCall = Invocation<{ dryRun?: true; via?: Via; yes?: true }>;

/** A write goes on when the reader of its output leaves. Only a signal stops it. */
export function planOptions({ flags, interrupt }: WriteCall): PlanOptions {
  return { via: flags.via, raw: flags.raw, signal: interrupt };
}

/** A patch is for `config apply-patch` to make, so it goes only with a dry run. */
export function chooseWriteFormat(call: WriteCall): FormatName | 'patch' {
  if (call.flags.output === 'patch' && !call.flags.dryRun)
    throw new InputError('-o patch prints a change instead of making it, so it needs --dry-run');
  return chooseFormat(call, [...CHANGE_FORMATS, 'patch']);
}

/** What a user should know about how the rows travel. */
export function noteDelivery({ notices }: WriteCall, { producerTables, rebuiltSome }: WriteReport): void {
  if (producerTables.size > 0)
    notices.note(
      `using the producer protocol for ${[...producerTables].join(', ')}; the consumer writes the rows`,
    );
  if (rebuiltSome)
    notices.note('the producer protocol cannot remove a field, so the consumer deletes and rebuilds such rows');
}

/** Makes the write, unless this is a dry run, and prints what changed if there is a printer. */
export async function runPlan(
  call: WriteCall,
  plan: WritePlan,
  printer: Printer | undefined,
): Promise<WriteReport> {
  const { flags, notices } = call;
  const report = await plan.run({
    dryRun: flags.dryRun,
    onChanges: printer && ((changes) => printer.add(changes)),
    onProgress: (done, total) => {
      if (!printer && done < total)
        notices.progress(() => `wrote ${grouped(done)} of ${counted(total, 'row')}`);
    },
  });
  notices.endProgress();
  await printer?.end();
  noteDelivery(call, report);
  return report;
}

export async function printPlanAsPatch(call: WriteCall, plan: WritePlan): Promise<WriteReport> {
  const report = new WriteReport();
  await printPatch(call, (options) => plan.patch({ ...options, report }));
  return report;
}

/** For set and del, which always print. */
export async function runAndPrint(
  call: WriteCall,
  plan: WritePlan,
  format: FormatName | 'patch',
): Promise<WriteReport> {
  const report = await (format === 'patch'
    ? printPlanAsPatch(call, plan)
    : runPlan(call, plan, await openPrinter(call, format, { showsChanges: true })));
  if (call.flags.dryRun) call.notices.note('dry run; nothing was written');
  return report;
}

/** `2 rows in CONFIG_DB PORT` */
export function describePlan(plan: WritePlan): string {
  return `${counted(plan.size, 'row')} in ${plan.databases[0]} ${plan.tables.join(', ')}`.trimEnd();
}

/** Names that a write takes literally, as a selection. */
export function literally([tables, ...keys]: readonly string[]): Selection {
  if (tables === '') throw new InputError('the table name is empty');
  const exactKeys = keys.length > 0 ? keys.map(escapeGlob) : undefined;
  return { tables: escapeGlob(tables).replaceAll(',', '\\,'), keys: exactKeys };
}
