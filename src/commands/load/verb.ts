import { Option } from 'commander';
import { dryRunOption, viaOption, type WriteOptions, yesOption } from '../shared/options.js';
import { Verb } from '../shared/verb.js';

export interface LoadOptions extends WriteOptions {
  readonly replace?: boolean;
  readonly prune?: boolean;
  readonly follow?: boolean;
}

export function loadVerb(): Verb<LoadOptions> {
  return new Verb<LoadOptions>('load')
    .summary('write a file or a tuple stream')
    .description(
      'Write tuples, a config_db.json, a redis-dump, a flat file or an swssconfig list. A SET tuple replaces its row; ' +
        'the other formats merge. The whole input is checked first, unchanged rows are skipped, and up to 10,000 ' +
        'changed rows of a database go in atomically.',
    )
    .argument('<FILE>', 'a file, or - for standard input')
    .option('--replace', 'replace each row instead of merging into it')
    .option('--prune', "also delete the rows that the input lacks, within the input's tables; asks first")
    .addOption(new Option('--follow', 'write tuples as they arrive, one to a line').conflicts('prune'))
    .addOption(yesOption())
    .addOption(dryRunOption())
    .addOption(viaOption())
    .examples(
      ['swssctl load config_db.json', 'Merge a file into CONFIG_DB'],
      [
        'swssctl load config_db.json --replace --prune --dry-run',
        'See what it takes to make the tables match the file',
      ],
      ['swssctl watch PORT | swssctl -d 40 load --follow -', 'Mirror a table into another database'],
    )
    .runs(async (call) => (await import('./run.js')).runLoad(call));
}
