import { Command } from 'commander';
import type { Invocation } from './context.js';
import type { GlobalOptions } from './options.js';

export type Example = readonly [commandLine: string, purpose: string];

/** A command with its examples and what it does. Help, man pages and completion are all made from these. */
export class Verb<Options = object> extends Command {
  exampleList: readonly Example[] = [];
  handler: ((invocation: Invocation<GlobalOptions & Options>) => Promise<number>) | undefined;

  examples(...examples: Example[]): this {
    this.exampleList = examples;
    const lines = examples.map(([commandLine, purpose]) => `  # ${purpose}\n  ${commandLine}`);
    return this.addHelpText('after', `\nExamples:\n${lines.join('\n\n')}`);
  }

  runs(handler: (invocation: Invocation<GlobalOptions & Options>) => Promise<number>): this {
    this.handler = handler;
    return this;
  }
}
