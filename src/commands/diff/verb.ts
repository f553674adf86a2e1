import { asList, type FieldOptions, fieldOption, ignoreFieldOption } from '../shared/options.js';
import { Verb } from '../shared/verb.js';

export interface DiffOptions extends FieldOptions {
  readonly table?: readonly string[];
}

export function diffVerb(): Verb<DiffOptions> {
  return new Verb<DiffOptions>('diff')
    .summary('field-level difference between files, or a file and the database')
    .description(
      'Print the tuples that turn A into B. Each may be in any format that load reads, or - for standard input. ' +
        'The status is 1 if they differ.',
    )
    .argument('<A>', 'a file')
    .argument('[B]', 'a file; by default the live database')
    .option('--table <GLOBS>', 'only these tables', asList)
    .addOption(fieldOption())
    .addOption(ignoreFieldOption())
    .examples(
      ['swssctl diff config_db.json', 'See what has not been saved'],
      ['swssctl dump | swssctl diff config_db.json - --table PORT', 'Compare one table of two inputs'],
    )
    .runs(async (call) => (await import('./run.js')).runDiff(call));
}
