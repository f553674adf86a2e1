import { readFileSync } from 'node:fs';
import test from 'ava';
import { Exit } from '../../dist/lib/invocation/exit-status.js';
import { failsWith, onTerminal, ROOT, run } from '../support/cli.js';

test("a command's help leads with its own options and examples, and only names the global ones", async (t) => {
  const { screen } = await onTerminal(t, undefined, 'swssctl pubsub subscribe --help', { columns: 80 }).done;
  t.regex(screen, /--pattern[^]*\nExamples:\n[^]*\nGlobal options.*\n.*-d\/--db[^]*--redact/);
  t.true(screen.split('Global options')[1].split('\n').length < 7);
  t.deepEqual(
    screen.split('\n').filter((line) => line.length > 80),
    [],
  );
  t.regex((await run(t, undefined, ['--help'])).stdout, /--tls-ca <FILE> +the authority/);
});

test("another tool's word leads to the command that does the same", async (t) => {
  for (const [word, meant] of [
    ['get', 'dump'],
    ['HGETALL', 'dump'],
    ['keys', 'dump -o keys'],
    ['wtach', 'watch'],
  ])
    failsWith(
      t,
      await run(t, undefined, ['-d', 'appl', word, 'PORT']),
      2,
      new RegExp(`did you mean ${meant}\\?`),
    );
});

test('the manual lists every exit status', (t) => {
  const [, section] = readFileSync(`${ROOT}/docs/output.md`, 'utf8').split('## Exit status');
  const listed = Array.from(section.matchAll(/^\| ([\d, ]+) \|/gm), ([, cell]) => cell.split(',').map(Number));
  t.deepEqual(listed.flat(), Object.values(Exit));
});
