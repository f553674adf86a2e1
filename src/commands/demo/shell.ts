import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Invocation } from '../../invocation/invocation.js';
import { onAbort } from '../../support/async.js';
import { InputError, messageOf } from '../../support/errors.js';
import { shellWord } from '../../support/wording.js';

const PROMPT = '(demo) $ ';

/** Start-up files could point `swssctl` at a real switch, and would replace the prompt, so none is read. */
const PLAIN_START: Record<string, string[] | undefined> = {
  bash: ['--norc'],
  zsh: ['-f'],
  fish: ['--no-config', '-C', `function fish_prompt; echo -n '${PROMPT}'; end`],
};

/** Runs the user's shell until it ends, with a `swssctl` on PATH that reaches only `socket`. */
export async function runShell({ env, executable, interrupt }: Invocation, socket: string): Promise<void> {
  // Beside the socket, so that it goes with the server.
  const folder = join(dirname(socket), 'bin');
  await mkdir(folder);
  await writeFile(join(folder, 'swssctl'), `#!/bin/sh\nexec ${shellWord(executable)} "$@"\n`, { mode: 0o755 });
  const program = env.SHELL || '/bin/sh';
  const own = {
    SWSSCTL_DEMO: socket,
    SWSSCTL_URL: `unix://${pathToFileURL(socket).pathname}`,
    PS1: PROMPT,
    PROMPT_COMMAND: undefined,
    ENV: undefined,
    BASH_ENV: undefined,
  };
  const shell = spawn(program, PLAIN_START[basename(program)] ?? [], {
    stdio: 'inherit',
    env: { ...env, ...own, PATH: folder + delimiter + env.PATH },
  });
  onAbort(interrupt, () => shell.kill('SIGHUP'));
  await once(shell, 'exit').catch((error) => {
    throw new InputError(`the shell that SHELL names did not start: ${messageOf(error)}`);
  });
}
