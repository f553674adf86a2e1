// Whatever `load` and `diff` are given, as rows with the place that they name.
import type { Scope } from '../../model/scope.js';
import type { Origin } from '../../model/tuple/read.js';
import { InputError } from '../../support/errors.js';
import type { InputOptions } from '../options.js';
import { chooseDumps, openPath, readDump } from './bytes/bundle.js';
import { dumpNamed } from './bytes/file-names.js';
import type { Input } from './json/input.js';
import { noteSkipped, type Reading, readWhole } from './json/read-input.js';

export interface InputsOptions extends InputOptions, Pick<Reading, 'notice' | 'repeats' | 'db'> {
  /** Hears of a dump that is broken, when several were asked for. Without it, that is an error. */
  readonly onBroken?: (error: InputError, origin: Origin) => void;
}

/** The scope picks from a bundle or a recording. Any other file comes whole. */
export async function readInputs(path: string, scope: Scope, options: InputsOptions): Promise<Input[]> {
  const found = await openPath(path, options);
  if (found.kind === 'bundle' && found.dumps.length > 0) {
    const { files, missing } = chooseDumps(found, scope);
    if (missing.length > 0) throw missing[0];
    const inputs: Input[] = [];
    for (const file of files) {
      try {
        inputs.push(Object.assign(await readDump(file, options), { format: 'bundle' }));
      } catch (error) {
        if (!(error instanceof InputError) || !options.onBroken || files.length === 1) throw error;
        options.onBroken(error, dumpNamed(file.path) ?? {});
      }
    }
    return inputs;
  }
  if (found.kind === 'json') {
    const input = await readWhole(found, options);
    noteSkipped(input, options.notice);
    return [input];
  }
  const { recordedInput } = await import('./recording/recorded-input.js');
  return [await recordedInput(found, scope, options)];
}
