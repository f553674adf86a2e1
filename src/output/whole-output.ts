import type { Writer } from './writer.js';

/** The closing bracket and the line break of the latest line. */
const HELD_LENGTH = 2;

/** Keeps its last line unfinished until the end, so that not even a killed process leaves output that looks whole. */
export class WholeOutput {
  readonly #writer: Writer;
  #held = '';

  constructor(writer: Writer) {
    this.#writer = writer;
  }

  get failure(): Error | undefined {
    return this.#writer.failure;
  }

  write(text: string): Promise<void> {
    const all = this.#held + text;
    this.#held = text.endsWith('}\n') || text === '' ? all.slice(-HELD_LENGTH) : '';
    return this.#writer.write(this.#held === '' ? all : all.slice(0, -HELD_LENGTH));
  }

  /** Finishes the last line. Unless the output is whole, a fragment must follow. */
  release(): Promise<void> {
    const held = this.#held;
    this.#held = '';
    return this.#writer.write(held);
  }
}
