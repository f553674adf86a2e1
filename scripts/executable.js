// Usage: executable.js [PATH]. Builds one file that needs no Node, from the Node that runs this script.
import { chmodSync, copyFileSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { inject } from 'postject';
import { bundle } from './bundle.js';
import { fail, inProject, runStep } from './project.js';

/** Node looks for this mark in its own file to learn that a program has been added. */
const FUSE = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2';

const target = resolve(process.argv[2] ?? inProject('dist', 'swssctl'));
const node = readFileSync(process.execPath);
if (process.platform !== 'linux' || !node.includes(FUSE)) {
  fail(
    "This needs Linux and a Node in one file, as from nodejs.org or NodeSource. Debian's own is split in two.",
  );
}

const folder = mkdtempSync(join(tmpdir(), 'swssctl-'));
try {
  const { code, licences } = await bundle();
  writeFileSync(join(folder, 'swssctl.cjs'), code);
  const settings = {
    main: 'swssctl.cjs',
    output: 'blob',
    useCodeCache: true,
    disableExperimentalSEAWarning: true,
  };
  writeFileSync(join(folder, 'sea.json'), JSON.stringify(settings));
  if (!runStep(process.execPath, ['--experimental-sea-config', 'sea.json'], { cwd: folder }))
    throw new Error('Node could not prepare the program');
  copyFileSync(process.execPath, target);
  chmodSync(target, 0o755);
  await inject(target, 'NODE_SEA_BLOB', readFileSync(join(folder, 'blob')), { sentinelFuse: FUSE });
  writeFileSync(
    `${target}.LICENSES.txt`,
    `Node.js ${process.version}: see the LICENSE file of its distribution.\n\n-----\n\n${licences}`,
  );
} finally {
  rmSync(folder, { recursive: true, force: true });
}

const glibcMinors = Array.from(node.toString('latin1').matchAll(/\0GLIBC_2\.(\d+)/g), ([, minor]) =>
  Number(minor),
);
const megabytes = Math.round(statSync(target).size / 1e6);
console.log(
  `${target}: ${megabytes} MB, for ${process.arch} with glibc 2.${Math.max(0, ...glibcMinors)} or later`,
);
