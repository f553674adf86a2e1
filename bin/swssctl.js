#!/usr/bin/env node
// CommonJS and a V8 code cache, because together they halve the time that a single `set` takes.
const { existsSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

const folder = join(__dirname, '..', 'dist', 'cli');
const filename = join(folder, 'swssctl.cjs');
if (!existsSync(filename)) {
  console.error("swssctl: not built yet; run 'npm ci' in the checkout");
  process.exit(70);
}
const source = readFileSync(filename, 'latin1');
// V8 would accept a stale cache for a source of the same length, so the last line names it by content.
const cache = join(folder, source.slice(source.lastIndexOf(' ') + 1).trim());
const script = new Script(source, {
  filename,
  cachedData: existsSync(cache) ? readFileSync(cache) : undefined,
});
script.runInThisContext()(require);
