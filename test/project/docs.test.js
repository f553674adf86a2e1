// Runs the examples of the README, docs/ and --help against the demo's switch.
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'ava';
import { manPages } from '../../dist/lib/cli/man.js';
import { EXIT_STATUSES } from '../../dist/lib/invocation/exit-status.js';
import { createProgram } from '../../dist/lib/cli/program.js';
import { demoSwitch, folderFor, onTerminal, ROOT, run, shell } from '../support/cli.js';
import { bundleWith, redisDump } from '../support/files.js';
import { Sshd } from '../support/sshd.js';

const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

function blocks(page, language) {
  return Array.from(
    readFileSync(join(ROOT, page), 'utf8').matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, 'gm')),
    ([, text]) => text,
  );
}

const timeless = (text) =>
  text
    .replaceAll(/(\d{4}-\d\d-\d\dT)?\d\d:\d\d:\d\d\.\d{3}/g, 'TIME')
    .replaceAll(/\+\d\.\d{3}s/g, 'ELAPSED')
    .replaceAll(/-- \d{4}-\d\d-\d\d --/g, 'DATE');

for (const page of PAGES) {
  for (const [i, block] of blocks(page, 'console').entries()) {
    test.serial(`${page}: transcript ${i + 1} is what a terminal shows`, async (t) => {
      const [server, cwd] = [await demoSwitch(t), folderFor(t)];
      let transcript = '';
      for (const [, command] of block.matchAll(/^\$ (.*)/gm)) {
        transcript += `$ ${command}\n${(await onTerminal(t, server, command, { cwd }).done).screen}`;
      }
      t.is(timeless(transcript), timeless(block));
    });
  }

  for (const [i, block] of blocks(page, 'js').entries()) {
    test.serial(`${page}: program ${i + 1} prints what its comments say`, async (t) => {
      const cwd = folderFor(t);
      mkdirSync(join(cwd, 'node_modules'));
      symlinkSync(ROOT, join(cwd, 'node_modules', 'swssctl'));
      writeFileSync(join(cwd, 'example.mjs'), block);
      const { lines, stderr, status } = await shell(t, await demoSwitch(t), 'node example.mjs', { cwd }).done;
      t.deepEqual(
        [lines, stderr, status],
        [Array.from(block.matchAll(/\/\/ → (.*)/g), ([, line]) => line), '', 0],
      );
    });
  }
}

test('links between pages lead somewhere, and the README lists every page', (t) => {
  const linksOf = (page) =>
    Array.from(readFileSync(join(ROOT, page), 'utf8').matchAll(/\]\((?!https?:|#)([^)#]+)/g), ([, path]) =>
      join(dirname(page), path),
    );
  for (const path of PAGES.flatMap(linksOf)) t.true(existsSync(join(ROOT, path)), path);
  for (const page of PAGES.slice(1)) t.true(linksOf('README.md').includes(page), page);
});

for (const { verb, path } of createProgram()) {
  test.serial(`the examples of '${path.join(' ')} --help' run`, async (t) => {
    const [server, cwd] = [await demoSwitch(t), folderFor(t)];
    writeFileSync(join(cwd, 'config_db.json'), (await run(t, server, ['dump', '-o', 'config'])).stdout);
    const { tarball } = bundleWith(t, {
      'dump/ASIC_DB.json': redisDump({
        'ASIC_STATE:SAI_OBJECT_TYPE_PORT:oid:0x1000000000002': { SAI_PORT_ATTR_MTU: '9122' },
      }),
    });
    for (const name of ['before.tar.gz', 'after.tar.gz']) copyFileSync(tarball, join(cwd, name));
    t.regex((await run(t, server, [...path.slice(1), '--help'])).stdout, /\nExamples:\n {2}# /);
    for (const [commandLine] of verb.examples) {
      const sshd = commandLine.includes('--ssh') ? await Sshd.start() : undefined;
      if (sshd) t.teardown(() => sshd.stop());
      // The example's switch is the demo's, and a command that would run for ever gets an end.
      const bounded = commandLine
        .replace(/(admin@)?leaf1/, `leaf1 -s ${server.socket}`)
        .replace(/ (watch|subscribe)(?!.*--(during|timeout))/, '$& --timeout 0')
        .replace('--timeout 10s', '--timeout 0')
        .replace('--serve', '--serve | head -0');
      const { status, stderr } = await shell(t, server, `set -o pipefail; ${bounded}`, { cwd, env: sshd?.env })
        .done;
      t.is(status, 0, `${bounded}: ${stderr}`);
    }
  });
}

test("the man pages match the command definitions; if not, run 'npm run man'", (t) => {
  const pages = manPages();
  t.deepEqual(readdirSync(join(ROOT, 'man')).sort(), [...pages.keys()].sort());
  t.deepEqual(
    manifest.man,
    [...pages.keys()].map((name) => `man/${name}`),
  );
  for (const [name, text] of pages) t.is(readFileSync(join(ROOT, 'man', name), 'utf8'), text);
});

test("--version gives the package's version", async (t) => {
  t.is((await run(t, undefined, ['--version'])).stdout, `${manifest.version}\n`);
});

test('the manual gives each exit status as the program defines it', (t) => {
  const table = readFileSync(join(ROOT, 'docs/output.md'), 'utf8')
    .split('## Exit status')[1]
    .replaceAll('`', '');
  t.deepEqual(
    Array.from(table.matchAll(/^\| (\d+) \| (.*) \|$/gm), ([, status, meaning]) => [Number(status), meaning]),
    Object.values(EXIT_STATUSES),
  );
});
