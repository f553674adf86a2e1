import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

export function inProject(...parts) {
  return join(ROOT, ...parts);
}

export function fail(message) {
  console.error(message);
  process.exit(1);
}

/** Runs a step with its output on stderr, so that it never mixes with a command's data. */
export function runStep(command, args, options = {}) {
  return spawnSync(command, args, { cwd: ROOT, stdio: ['ignore', 2, 2], ...options }).status === 0;
}
