// Usage: npm run bench [-- NAME...]. BENCH_ROUNDS sets the number of rounds behind each median.
import { cpus } from 'node:os';
import { Bench } from './bench.js';
import { commands, formats, library, needle, pubsub, ssh } from './corners.js';
import { compression, linkLoads, linkReads, roundTrips, switches } from './links.js';
import { bundle, files, million, recordings } from './files.js';
import { names } from './names.js';
import { diffNames, mentions, summary } from './questions.js';
import { search } from './search.js';
import { soak } from './soak.js';
import { atomic, burst, dump, fields, idle, latency, load, scale, single, wide } from './targets.js';
import { pubsubNarrowLink, watchFastWriter, watchHugeRow, watchNarrowLink, watchSettings } from './watching.js';

const USUAL = {
  dump,
  wide,
  burst,
  fields,
  latency,
  single,
  load,
  atomic,
  scale,
  idle,
  formats,
  commands,
  needle,
  pubsub,
  ssh,
  'link-reads': linkReads,
  'link-loads': linkLoads,
  'round-trips': roundTrips,
  switches,
  compression,
  'narrow-link': watchNarrowLink,
  'narrow-pubsub': pubsubNarrowLink,
  'fast-writer': watchFastWriter,
  settings: watchSettings,
  'huge-row': watchHugeRow,
  names,
  files,
  recordings,
  search,
  mentions,
  summary,
  'diff-names': diffNames,
  bundle,
  million,
  library,
};
const ALL = { ...USUAL, soak };

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(USUAL);
if (!chosen.every((name) => Object.hasOwn(ALL, name))) {
  console.error(`The workloads are: ${Object.keys(ALL).join(' ')}`);
  process.exit(2);
}

const bench = await Bench.start();
process.once('SIGINT', () => void bench.server.stop().then(() => process.exit(130)));
try {
  console.log(
    `Node ${process.version}, Redis ${bench.server.version.toFixed(1)}, ${cpus().length} ${process.arch} cores\n`,
  );
  console.log(`${''.padEnd(46)}${'median'.padStart(10)}${'peak'.padStart(9)}${'Redis CPU'.padStart(11)}`);
  for (const name of chosen) await ALL[name](bench);
} finally {
  await bench.server.stop();
}
