// Builds each release, unless that has been done.
import { fail, runStep } from '../../scripts/project.js';
import { buildFolder, RELEASES, scriptPath } from './lab.js';

if (process.getuid() !== 0) fail("SONiC's daemons need root, for a network namespace of their own.");
for (const RELEASE of RELEASES) {
  const env = { ...process.env, RELEASE, ROOT: buildFolder(RELEASE) };
  if (!runStep(scriptPath('build.sh'), [], { env })) fail(`SONiC ${RELEASE} could not be built.`);
}
