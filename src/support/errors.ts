import { spellOptions } from './option-names.js';

/** A failure that is no bug. */
export abstract class SwssError extends Error {
  /** @internal The message, with the options that it names not yet spelled. */
  declare readonly text: string;

  constructor(text: string) {
    super(spellOptions(text));
    Object.defineProperty(this, 'text', { value: text });
  }
}

/** The caller's arguments or input are wrong. Raised before anything is written, unless it says otherwise. */
export class InputError extends SwssError {
  override readonly name = 'InputError';
}

/**
 * - `unreachable`: no connection could be made.
 * - `lost`: an open connection dropped or stopped answering.
 * - `busy`: the server is loading or running a script, and will recover.
 * - `denied`: an ACL or the server's version rules the command out.
 * - `login`: the credentials were refused.
 * - `ssh-login`: SSH refused the user or the host key. Never retried, to avoid a lock-out.
 * - `refused`: any other error reply.
 */
export type ServerFault = 'unreachable' | 'lost' | 'busy' | 'denied' | 'login' | 'ssh-login' | 'refused';

/** The server could not be reached, or said no. */
export class ServerError extends SwssError {
  override readonly name = 'ServerError';
  readonly fault: ServerFault;
  /** The first word of Redis's error reply, such as WRONGTYPE, NOPERM or OOM. Absent if Redis sent none. */
  readonly code: string | undefined;

  constructor(fault: ServerFault, message: string, code?: string) {
    super(message);
    this.fault = fault;
    this.code = code;
  }
}

export function isFault<Fault extends ServerFault>(
  error: unknown,
  ...faults: Fault[]
): error is ServerError & { fault: Fault } {
  return error instanceof ServerError && faults.some((fault) => fault === error.fault);
}

/** The text to build a longer message or a notice from. */
export function messageOf(error: unknown): string {
  if (error instanceof SwssError) return error.text;
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** Rewords one of our errors and keeps its kind, so that the exit status stays right. */
export function reworded(error: ServerError, reword: (message: string) => string): ServerError;
export function reworded(error: unknown, reword: (message: string) => string): unknown;
export function reworded(error: unknown, reword: (message: string) => string): unknown {
  if (error instanceof ServerError) return new ServerError(error.fault, reword(error.text), error.code);
  if (error instanceof InputError) return new InputError(reword(error.text));
  return error;
}

/** What cannot be looked up gives no advice, and no error. */
export async function orNothing<T>(lookUp: Promise<T>): Promise<T | undefined> {
  try {
    return await lookUp;
  } catch (error) {
    if (error instanceof SwssError) return undefined;
    throw error;
  }
}
