// Any chain of dump, filters, diff and load, with a failure injected anywhere, changes only what it names.
import test from 'ava';
import fc from 'fast-check';
import { SEEDED } from '../support/arbitraries.js';
import { fileWith, run, start } from '../support/cli.js';
import { linkTo } from '../support/link.js';
import { seed, serverFor, until } from '../support/server.js';

const FIELDS = ['a', 'b', 'c'];
const rows = fc.dictionary(
  fc.constantFrom('T|1', 'T|2', 'T|3', 'U|1', 'U|2'),
  fc.dictionary(fc.constantFrom(...FIELDS), fc.constantFrom('1', '2'), { minKeys: 1, noNullPrototype: true }),
  { minKeys: 3, noNullPrototype: true },
);
const chain = fc.record({
  source: rows,
  target: rows,
  table: fc.constantFrom('T', '*'),
  filter: fc.constantFrom([], [], ['--field', 'a'], ['--ignore-field', 'b'], ['--where', 'a=1']),
  format: fc.constantFrom('jsonl', 'jsonl', 'config', 'redis-dump'),
  throughDiff: fc.boolean(),
  load: fc.constantFrom([], ['--follow'], ['--replace'], ['--prune']),
  failure: fc.constantFrom(
    'none',
    'none',
    'dump is cut off',
    'dump is interrupted',
    'diff is cut off',
    'load is cut off',
  ),
  afterBytes: fc.nat(3000),
});

/** Runs a command, and with `fault` breaks it once that many bytes have gone to the server. */
async function stage(t, server, args, input, fault, afterBytes) {
  if (!fault) return run(t, server, args, { input });
  const link = await linkTo(t, server, { roundTripMs: 40 });
  const command = start(t, link, args);
  command.child.stdin.end(input);
  await until(() => link.bytesUp > afterBytes || command.status !== undefined);
  if (fault.endsWith('interrupted')) command.child.kill('SIGINT');
  else link.cut();
  return command.done;
}

/** What a field may be once the chain has run: as it was, or as the source has it if the chain names it. */
function allowed({ source, target, table, filter, format, throughDiff, load }, key, field) {
  const [was, wanted] = [target[key]?.[field], source[key]?.[field]];
  const isListed =
    source[key] &&
    (filter[0] !== '--where' || source[key].a === '1') &&
    (filter[0] !== '--field' || source[key].a);
  const isChosen = filter[0] === '--field' ? field === 'a' : filter[0] !== '--ignore-field' || field !== 'b';
  const isFiltered = filter[0] === '--field' || filter[0] === '--ignore-field';
  if (table === 'T' && !key.startsWith('T')) return [was];
  // A diff lacks the rows that agree, and --prune names every row that its input lacks.
  if (throughDiff && load[0] === '--prune') return [was, ...(isListed && isChosen ? [wanted] : []), undefined];
  if (!isListed) return load[0] === '--prune' || throughDiff ? [was, undefined] : [was];
  // A config file cannot say that it is partial, so there replacing means what it says.
  const replaces = throughDiff || load[0] === '--replace';
  if (!isChosen) return format !== 'jsonl' && replaces ? [was, undefined] : [was];
  return wanted !== undefined || replaces || (format === 'jsonl' && !isFiltered) ? [was, wanted] : [was];
}

for (const [i, plan] of fc.sample(chain, { ...SEEDED, numRuns: 30 }).entries()) {
  const { source, target, table, filter, format, throughDiff, load, failure, afterBytes } = plan;
  const line = `dump ${[table, ...filter].join(' ')} -o ${format} |${throughDiff ? ' diff |' : ''} load ${load.join(' ')}`;
  test.serial(`chain ${i + 1} changes only what it names: ${line}, failure: ${failure}`, async (t) => {
    const [from, to] = [await serverFor(t), await serverFor(t)];
    await Promise.all([seed(from, source), seed(to, target)]);
    const faultOf = (name) => failure.startsWith(name) && failure;
    const dump = await stage(
      t,
      from,
      ['dump', table, ...filter, '-o', format],
      '',
      faultOf('dump'),
      afterBytes % 300,
    );
    let { stdout, status } = dump;
    if (throughDiff) {
      const saved = fileWith(t, (await run(t, to, ['dump', table])).stdout);
      const diff = await run(t, undefined, ['diff', saved, '-'], {
        input: failure === 'diff is cut off' ? stdout.slice(0, -3) : stdout,
      });
      stdout = diff.stdout;
      status ||= diff.status === 1 ? 0 : diff.status;
    }
    const loaded = await stage(t, to, ['load', '-', '--yes', ...load], stdout, faultOf('load'), afterBytes * 3);

    const after = await to.snapshot();
    if (status !== 0) t.not(loaded.status, 0);
    if (loaded.status === 2 && load[0] !== '--follow') t.deepEqual(after, structuredClone(target));
    for (const key of new Set([...Object.keys(after), ...Object.keys(target)])) {
      for (const field of FIELDS) {
        const values = allowed(plan, key, field);
        t.true(values.includes(after[key]?.[field]), `${key} ${field}`);
        if (loaded.status === 0 && source[key]?.[field] && values.at(-1) === source[key][field])
          t.is(after[key]?.[field], values.at(-1), `${key} ${field}`);
      }
    }
  });
}
