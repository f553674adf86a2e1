// Installs the dependencies and builds dist/, each only when it is missing or out of date.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { fail, inProject, runStep } from './project.js';

function installDependencies() {
  const { dependencies, devDependencies } = JSON.parse(readFileSync(inProject('package.json'), 'utf8'));
  const names = Object.keys({ ...dependencies, ...devDependencies });
  if (names.every((name) => existsSync(inProject('node_modules', name)))) return;
  // A global install from git runs this with npm's own settings in the environment, and without dev dependencies.
  const args = [
    'ci',
    '--include=dev',
    '--ignore-scripts',
    '--global=false',
    '--dry-run=false',
    `--prefix=${inProject()}`,
  ];
  if (!runStep('npm', args)) fail('Could not install the dependencies. Run: npm ci');
}

function fingerprint() {
  const sources = readdirSync(inProject('src'), { recursive: true }).filter((name) => name.endsWith('.ts'));
  const files = [
    ...sources.sort().map((name) => `src/${name}`),
    'package.json',
    'tsconfig.json',
    'scripts/bundle.js',
  ];
  const hash = createHash('sha256').update(process.version);
  for (const file of files) hash.update(file).update(readFileSync(inProject(file)));
  return hash.digest('hex');
}

installDependencies();
const stamp = inProject('dist', 'fingerprint');
const wanted = fingerprint();
if (process.argv.includes('--force') || !existsSync(stamp) || readFileSync(stamp, 'utf8') !== wanted) {
  rmSync(inProject('dist'), { recursive: true, force: true });
  if (!runStep(inProject('node_modules', '.bin', 'tsc'), [])) fail('The build failed.');
  await (await import('./bundle.js')).writeBundle();
  writeFileSync(stamp, wanted);
}
