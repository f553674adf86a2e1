// What OpenSSH's messages mean for the user.
import { ServerError } from '../../../support/errors.js';
import { option } from '../../../support/option-names.js';

function lastLine(log: string): string {
  return log.trim().split(/\r?\n/).at(-1) ?? '';
}

export function loginFailure(destination: string, log: string, status: number | null): ServerError {
  const reason = lastLine(log);
  if (status === 127 && /ssh.*not found/.test(log)) {
    return new ServerError('ssh-login', `${option('ssh')} needs OpenSSH's ssh on PATH; install openssh-client`);
  }
  if (/Host key verification failed|IDENTIFICATION HAS CHANGED/.test(log)) {
    return new ServerError(
      'ssh-login',
      `ssh could not verify the host key of ${destination}; run 'ssh ${destination}' to see why`,
    );
  }
  if (/Permission denied \(|Too many authentication failures/.test(log)) {
    return new ServerError(
      'ssh-login',
      `ssh authentication failed for ${destination}; check the user, key or password`,
    );
  }
  if (status !== 255 && status !== null) {
    return new ServerError(
      'ssh-login',
      `the account ${destination} cannot run sh, which ${option('ssh')} needs: ${reason || `status ${status}`}`,
    );
  }
  return new ServerError(
    'unreachable',
    `cannot reach ${destination} over ssh: ${reason.replace(/^ssh: /, '') || 'the connection closed'}`,
  );
}

/** Why a forwarded connection was closed at once. sshd says the same for any socket that it cannot open. */
export function forwardFailure(log: string): string | undefined {
  const reason = Array.from(log.matchAll(/open failed: (.*)/g))
    .at(-1)?.[1]
    .trim();
  if (reason === undefined) return undefined;
  if (reason.includes('administratively prohibited')) {
    return 'ssh forwarding is disabled on the switch; sshd needs AllowTcpForwarding or AllowStreamLocalForwarding';
  }
  return `no Redis answers there (${reason})`;
}
