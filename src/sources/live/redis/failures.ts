// Turns what ioredis and the server report into one line with the cause and the fix.
import { codeOf, isFault, messageOf, ServerError } from '../../../support/errors.js';
import { option } from '../../../support/option-names.js';

const CONNECT_FIXES: Record<string, string> = {
  ENOENT: 'no such socket; check the path and that Redis is running',
  EACCES: `permission denied; join the socket's group (redis on SONiC), use sudo, or use ${option('url', 'redis://127.0.0.1')}`,
  ENOTDIR: 'no such socket; check the path',
  ECONNREFUSED: `connection refused; check that Redis is running there, or name it with ${option('socket')}, ${option('url')} or ${option('ssh')}`,
  ENOTFOUND: 'no such host; check the name',
  EAI_AGAIN: 'the host name could not be looked up; check the name',
};

function connectReason(error: unknown): string {
  const code = error === undefined ? 'EPIPE' : (codeOf(error) ?? '');
  if (code === 'EPIPE' || code === 'ECONNRESET') {
    return 'it closed the connection; check that it is Redis, that it is below maxclients, and whether it expects TLS';
  }
  const [message] = messageOf(error).split('\n');
  if (message.includes('RESP')) return "it does not speak Redis's protocol; check the address";
  if (/CERT|UNABLE_TO/.test(code))
    return `${message}; check the host name, or name the authority with ${option('tls.ca')}`;
  // Redis gives its reason before we have asked anything, which ioredis reports as a bug of its own.
  return CONNECT_FIXES[code] ?? message.replace(/^Command queue state error.*Last error: /, '');
}

/** `error` is undefined if the peer just hung up. */
export function connectFailure(label: string, error: unknown): ServerError {
  return new ServerError('unreachable', `cannot connect to ${label}: ${connectReason(error)}`);
}

/** A node of a Redis Cluster holds only part of the keys. */
export class ClusterError extends ServerError {}

/** The one place that reads the text of Redis's errors. All else goes by `fault` and `code`. */
export function replyFailure(label: string, command: string, reply: string): ServerError {
  // Before Redis 7, an error inside a script has its code after the script's line.
  const code = /^(?:.*@user_script: ?\d+: -)?([A-Z]+)\b/.exec(reply)?.[1];
  if (code === 'BUSY') return new ServerError('busy', `${label} is busy running a script (BUSY)`, code);
  if (command === 'AUTH') {
    // The reply is left out: a server without AUTH repeats the arguments in it.
    const fix = reply.includes('wrong number')
      ? 'this Redis has no ACL users'
      : `check the URL or ${option('password')}`;
    return new ServerError('login', `${label} refused the user name or password; ${fix}`, code);
  }
  if (/^NOAUTH|unauthenticated/.test(reply))
    return new ServerError(
      'login',
      `${label} needs a password; set ${option('password')} or put it in the URL`,
      code,
    );
  if (reply.includes('cluster mode')) {
    const text = `${label} is a Redis Cluster node and holds only part of the keys; use a standalone Redis`;
    return new ClusterError('refused', text, code);
  }
  if (code === 'LOADING') return new ServerError('busy', `${label} is loading its data (LOADING)`, code);
  const denied = /NOPERM|unknown (sub)?command|can't (run|access|publish)|no permissions|ACL failure/i.test(
    reply,
  );
  const reason = reply.replace(/, with args beginning.*| script: \w+, on @user_script.*/s, '');
  return new ServerError(denied ? 'denied' : 'refused', `${label} refused ${command}: ${reason}`, code);
}

/** The reply, or undefined if an ACL or an old server rules the command out. */
export async function unlessDenied<T>(reply: Promise<T>): Promise<T | undefined> {
  try {
    return await reply;
  } catch (error) {
    if (isFault(error, 'denied')) return undefined;
    throw error;
  }
}
