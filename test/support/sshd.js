import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { accepts, freePort, makeFolder, until } from './server.js';

export function which(program) {
  return execFileSync('sh', ['-c', 'command -v "$1" || true', 'sh', program], { encoding: 'utf8' }).trim();
}

export function childrenOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);
  } catch {
    return [];
  }
}

/**
 * A real sshd on loopback with its own keys. `env` puts a wrapper first on PATH that gives the real ssh
 * our config in place of the user's. Any other host name is sent to a closed port on loopback.
 */
export class Sshd {
  folder = makeFolder();
  #child;

  static async start({ settings = {}, hosts = ['leaf1', 'leaf2'] } = {}) {
    const sshd = new Sshd();
    sshd.port = await freePort();
    sshd.#configure(settings, hosts, await freePort());
    await sshd.launch();
    return sshd;
  }

  #configure(settings, hosts, closedPort) {
    const path = (name) => join(this.folder, name);
    for (const key of ['host', 'user', 'stranger'])
      execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', path(key)]);
    const server = {
      ListenAddress: `127.0.0.1:${this.port}`,
      HostKey: path('host'),
      AuthorizedKeysFile: path('user.pub'),
      PidFile: 'none',
      StrictModes: 'no',
      UsePAM: 'no',
      PasswordAuthentication: 'no',
      KbdInteractiveAuthentication: 'no',
      ...settings,
    };
    writeFileSync(
      path('sshd_config'),
      Object.entries(server)
        .map((pair) => `${pair.join(' ')}\n`)
        .join(''),
    );
    writeFileSync(path('known_hosts'), `[127.0.0.1]:${this.port} ${readFileSync(path('host.pub'))}`);
    const client = `
      Host wrong-key
        IdentityFile ${path('stranger')}
      Host unknown-host
        UserKnownHostsFile /dev/null
      Host behind-jump
        ProxyJump ${hosts[0]}
      Host ${hosts.join(' ')} unknown-host behind-jump
        IdentityFile ${path('user')}
      Host ${hosts.join(' ')} wrong-key unknown-host behind-jump
        Port ${this.port}
      Host *
        HostName 127.0.0.1
        Port ${closedPort}
        User ${userInfo().username}
        IdentitiesOnly yes
        StrictHostKeyChecking yes
        UserKnownHostsFile ${path('known_hosts')}
    `;
    writeFileSync(path('config'), client);
    mkdirSync(path('bin'));
    mkdirSync(path('tmp'));
    writeFileSync(path('bin/ssh'), `#!/bin/sh\nexec ${which('ssh')} -F ${path('config')} "$@"\n`, {
      mode: 0o755,
    });
    this.env = { PATH: `${path('bin')}:${process.env.PATH}`, TMPDIR: path('tmp') };
  }

  /** Lines that come before the rest of the client's config, and so win. */
  configureClient(lines) {
    const path = join(this.folder, 'config');
    writeFileSync(path, `${lines.join('\n')}\n${readFileSync(path, 'utf8')}`);
  }

  /** Sends every host's connections through a `Link` to this sshd. */
  routeThrough(link) {
    this.configureClient([`Port ${link.port}`, `HostKeyAlias [127.0.0.1]:${this.port}`]);
  }

  /** An `env` whose ssh gets these options first, so that they win over swssctl's own. */
  envWith(...options) {
    const folder = mkdtempSync(join(this.folder, 'bin-'));
    const flags = options.map((option) => `-o ${option}`).join(' ');
    writeFileSync(join(folder, 'ssh'), `#!/bin/sh\nexec ${join(this.folder, 'bin/ssh')} ${flags} "$@"\n`, {
      mode: 0o755,
    });
    return { ...this.env, PATH: `${folder}:${process.env.PATH}` };
  }

  async launch() {
    // sshd as root refuses to start without it.
    if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true });
    this.#child = spawn(which('sshd'), ['-D', '-e', '-f', join(this.folder, 'sshd_config')], {
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.log = '';
    this.#child.stderr.on('data', (chunk) => (this.log += chunk));
    await until(
      () => accepts({ host: '127.0.0.1', port: this.port }),
      () => `sshd: ${this.log}`,
    );
  }

  get sessions() {
    return childrenOf(this.#child.pid);
  }

  dropSessions() {
    for (const pid of this.sessions.flatMap((session) => [...childrenOf(session), session])) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {
        // It has ended by itself.
      }
    }
  }

  async halt() {
    if (this.#child.exitCode !== null || this.#child.signalCode !== null) return;
    this.#child.kill('SIGSTOP');
    this.dropSessions();
    this.#child.kill('SIGKILL');
    await once(this.#child, 'exit');
  }

  async stop() {
    await this.halt();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
