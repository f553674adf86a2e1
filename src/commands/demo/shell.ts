import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Invocation } from '../../invocation/invocation.js';
import { onAbort } from '../../support/async.js';
import { InputError, messageOf } from '../../support/errors.js';
import { shellWord } from '../../support/wording.js';

/** Runs the user's shell until it ends, with a `swssctl` on PATH that points at `socket`. */
export async function runShell({ env, executable, interrupt }: Invocation, socket: string): Promise<void> {
  const url = `unix://${pathToFileURL(socket).pathname}`;
  // Beside the socket, so that it goes with the server.
  const folder = join(dirname(socket), 'bin');
  await mkdir(folder);
  // It sets the address itself, in case the shell's start-up files point SWSSCTL_URL at a real switch.
  const script = `#!/bin/sh\nSWSSCTL_URL=${shellWord(url)} REDISCLI_AUTH= exec ${shellWord(executable)} "$@"\n`;
  await writeFile(join(folder, 'swssctl'), script, { mode: 0o755 });
  const shell = spawn(env.SHELL || '/bin/sh', {
    stdio: 'inherit',
    env: { ...env, PATH: folder + delimiter + env.PATH, SWSSCTL_URL: url },
  });
  onAbort(interrupt, () => shell.kill('SIGHUP'));
  await once(shell, 'exit').catch((error) => {
    throw new InputError(`the shell that SHELL names did not start: ${messageOf(error)}`);
  });
}
