// What OpenSSH's messages mean for the user.
import { ServerError } from '../../../support/errors.js';
import { option } from '../../../support/option-names.js';
import type { Address } from '../address.js';

function lastLine(log: string): string {
  return log.trim().split(/\r?\n/).at(-1) ?? '';
}

/** How an ssh ended that never ran our script. */
export interface Ending {
  /** ssh's messages, the switch's banner, and the errors of its shell. */
  readonly log: string;
  /** What the switch printed on standard output, where TACACS puts a denial. */
  readonly output: string;
  readonly status: number | null;
}

export function loginFailure(destination: string, { log, output, status }: Ending): ServerError {
  const reason = lastLine(log);
  const denial = output.split('\n').findLast((line) => /TACACS|authori[sz]e failed/i.test(line));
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
  if (denial || (status !== 255 && status !== null)) {
    const said = denial?.trim() ?? (/sh: /.test(reason) ? reason : lastLine(output));
    // The last line of the log may be only the banner.
    const ended = `it ended with status ${status}${reason && `, and the last thing printed was: ${reason}`}`;
    return new ServerError(
      'ssh-login',
      `the account ${destination} cannot run sh, which ${option('ssh')} needs: ${said || ended}`,
    );
  }
  return new ServerError(
    'unreachable',
    `cannot reach ${destination} over ssh: ${reason.replace(/^ssh: /, '') || 'the connection closed'}`,
  );
}

/** sshd's AllowTcpForwarding rules sockets too. */
export function forwardingAdvice(address: Address): string {
  return `sshd needs AllowTcpForwarding yes${'path' in address ? ', AllowStreamLocalForwarding yes' : ''} and DisableForwarding no`;
}

/** Why a forwarded connection was closed at once. sshd says the same for any socket that it cannot open. */
export function forwardFailure(log: string, address: Address): string | undefined {
  const reason = Array.from(log.matchAll(/open failed: (.*)/g))
    .at(-1)?.[1]
    .trim();
  if (reason === undefined) return undefined;
  if (reason.includes('administratively prohibited')) {
    return `ssh forwarding is disabled on the switch; ${forwardingAdvice(address)}`;
  }
  return `no Redis answers there (${reason})`;
}
