// The command line as one file with a V8 code cache, which bin/swssctl.js loads.
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'esbuild';
import { inProject, ROOT } from './project.js';

/** Each of these takes milliseconds to load, and most runs never use them. */
const loadOnFirstUse = {
  name: 'load-on-first-use',
  setup(bundler) {
    bundler.onResolve(
      { filter: /^(node:)?(tls|dns|child_process|crypto)$/ },
      ({ path, namespace, importer }) =>
        namespace === 'lazy' || !importer.includes('node_modules')
          ? undefined
          : { path: path.replace('node:', ''), namespace: 'lazy' },
    );
    bundler.onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
      contents: `module.exports = new Proxy({}, { get: (_, name) => require('node:${path}')[name] });`,
    }));
  },
};

/** Optional dependencies of cli-table3 and debug. Looking for them on disk is slow, and chalk does the colours. */
const leaveOutColours = {
  name: 'leave-out-colours',
  setup(bundler) {
    bundler.onResolve({ filter: /^(@colors\/colors|supports-color)/ }, ({ path }) => ({
      path,
      namespace: 'absent',
    }));
    bundler.onLoad({ filter: /./, namespace: 'absent' }, () => ({ contents: 'module.exports = undefined;' }));
  },
};

/** The licences of the bundled packages, which must travel with the bundle. */
function licences(metafile) {
  const folders = Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  return [...new Set(folders)]
    .sort()
    .map((folder) => {
      const file = readdirSync(inProject(folder)).find((name) => /^licen[cs]e/i.test(name));
      return `${folder.split('node_modules/').at(-1)}\n\n${readFileSync(inProject(folder, file), 'utf8').trim()}\n`;
    })
    .join('\n-----\n\n');
}

export async function bundle() {
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: ['dist/lib/main.js'],
    bundle: true,
    platform: 'node',
    target: 'node20.19',
    format: 'cjs',
    // A script that is run from a code cache cannot use import().
    supported: { 'dynamic-import': false },
    mainFields: ['module', 'main'],
    minifyWhitespace: true,
    lineLimit: 200,
    legalComments: 'none',
    plugins: [loadOnFirstUse, leaveOutColours],
    metafile: true,
    write: false,
  });
  return { code: outputFiles[0].text, licences: licences(metafile) };
}

export async function writeBundle() {
  const { code, licences } = await bundle();
  // The loader reads it as Latin-1, which is quicker.
  if (/[^\0-\x7f]/.test(code)) throw new Error('the bundle holds a character outside ASCII');
  const cacheName = `${createHash('sha256').update(code).digest('hex').slice(0, 16)}.cache`;
  const source = `(function (require) {"use strict";${code}})\n// ${cacheName}\n`;
  // Compiled eagerly, so that the cache holds every function. V8 checks the flags, so they are put back first.
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename: 'swssctl.cjs' });
  setFlagsFromString('--lazy');
  mkdirSync(inProject('dist', 'cli'), { recursive: true });
  writeFileSync(inProject('dist', 'cli', cacheName), script.createCachedData());
  writeFileSync(inProject('dist', 'cli', 'swssctl.cjs'), source);
  writeFileSync(inProject('dist', 'cli', 'LICENSES.txt'), licences);
}
