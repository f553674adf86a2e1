import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import type { Invocation } from './invocation.js';

export type Example = readonly [commandLine: string, purpose: string];

/** A command with its examples and what it does. Help, man pages and completion are all made from these. */
export interface Verb {
  readonly command: () => CommandUnknownOpts;
  readonly examples: readonly Example[];
  readonly run?: (call: never) => Promise<number>;
  /** A reader may take its output for complete, so any failure ends that in a fragment. */
  readonly claimsWhole?: true;
  readonly subverbs?: readonly Verb[];
}

/** The invocation of a command, with the types that its flags imply. */
export type CallOf<Make extends () => CommandUnknownOpts> = Invocation<ReturnType<ReturnType<Make>['opts']>>;
