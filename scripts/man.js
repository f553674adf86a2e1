// Writes man/ from the command definitions.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { manPages } from '../dist/lib/cli/man.js';
import { inProject } from './project.js';

rmSync(inProject('man'), { recursive: true, force: true });
mkdirSync(inProject('man'));
for (const [name, text] of manPages()) writeFileSync(inProject('man', name), text);
