// The command line as one file with a V8 code cache, which bin/swssctl.js loads.
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'esbuild';
import { inProject, ROOT } from './project.js';

/** Each of these takes milliseconds to load, and most runs never call them. ioredis and commander use only their functions. */
const loadOnFirstUse = {
  name: 'load-on-first-use',
  setup(bundler) {
    bundler.onResolve(
      { filter: /^(node:)?(tls|dns|child_process|crypto|assert)$/ },
      ({ path, namespace, importer }) =>
        namespace === 'lazy' || !/node_modules\/(ioredis|redis-errors|commander)\//.test(importer)
          ? undefined
          : { path: path.replace('node:', ''), namespace: 'lazy' },
    );
    bundler.onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
      contents: `const load = () => require('node:${path}');
        module.exports = new Proxy((...args) => load()(...args), { get: (_, name) => (...args) => load()[name](...args) });`,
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

/** At every start, ioredis makes two methods for each of Redis's 400 commands. We send them all by name. */
const leaveOutCommandMethods = {
  name: 'leave-out-command-methods',
  setup(bundler) {
    const usedByIoredis =
      'auth client exec hello info multi ping psubscribe quit readonly select ssubscribe subscribe'.split(' ');
    bundler.onResolve({ filter: /^@ioredis\/commands$/ }, ({ path, importer }) =>
      importer.endsWith('/Commander.js') ? { path, namespace: 'few-commands' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'few-commands' }, ({ path }) => ({
      contents: `module.exports = { ...require('${path}'), list: ${JSON.stringify(usedByIoredis)} };`,
      resolveDir: ROOT,
    }));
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
    // The global `performance` loads a dozen modules, and only its clock is used.
    define: { 'performance.now': 'uptimeMs' },
    banner: { js: 'const uptimeMs = () => process.uptime() * 1000;' },
    mainFields: ['module', 'main'],
    minifyWhitespace: true,
    lineLimit: 200,
    legalComments: 'none',
    plugins: [loadOnFirstUse, leaveOutColours, leaveOutCommandMethods],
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
