import type { Writable } from 'node:stream';
import { codeOf } from '../support/errors.js';

export interface Sink {
  /** Opened on first use. */
  open(): Writable;
  readonly isTerminal: boolean;
  columns(): number | undefined;
}

/** Output that waits for a slow reader without blocking the event loop, and goes quiet when the reader leaves. */
export class Writer {
  readonly isTerminal: boolean;
  /** Set once writing has failed. EPIPE only means that the reader has seen enough. */
  failure: Error | undefined;
  readonly #sink: Sink;
  readonly #onFailure: () => void;
  #stream: Writable | undefined;
  #last: Promise<void> = Promise.resolve();

  constructor(sink: Sink, onFailure: () => void = () => {}) {
    this.#sink = sink;
    this.#onFailure = onFailure;
    this.isTerminal = sink.isTerminal;
  }

  get columns(): number | undefined {
    return this.#sink.columns();
  }

  get readerLeft(): boolean {
    return ['EPIPE', 'ECONNRESET'].includes(codeOf(this.failure) ?? '');
  }

  /** Resolves when the system has taken the text, and never rejects. */
  write(text: string | Uint8Array): Promise<void> {
    if (text.length === 0 || this.failure) return this.#last;
    const stream = (this.#stream ??= this.#sink.open().on('error', (error) => this.#fail(error)));
    return (this.#last = new Promise((resolve) => {
      stream.write(text, (error) => {
        if (error) this.#fail(error);
        resolve();
      });
    }));
  }

  flushed(): Promise<void> {
    return this.#last;
  }

  #fail(error: Error): void {
    this.failure ??= error;
    this.#onFailure();
  }
}
