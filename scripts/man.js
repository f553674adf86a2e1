// Writes man/ from the command definitions, and lists the pages in package.json for npm to install.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { manPages } from '../dist/lib/cli/man.js';
import { inProject } from './project.js';

const pages = manPages();
rmSync(inProject('man'), { recursive: true, force: true });
mkdirSync(inProject('man'));
for (const [name, text] of pages) writeFileSync(inProject('man', name), text);

const manifest = JSON.parse(readFileSync(inProject('package.json'), 'utf8'));
manifest.man = [...pages.keys()].map((name) => `man/${name}`);
writeFileSync(inProject('package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
