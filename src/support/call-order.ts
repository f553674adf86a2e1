/** Makes calls take effect in the order that they were made. Reads that follow one another run together. */
export class CallOrder {
  #lastWrite: Promise<unknown> = Promise.resolve();
  readonly #reads = new Set<Promise<unknown>>();

  read<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#lastWrite.then(work);
    const forget = (): void => void this.#reads.delete(settled);
    const settled = result.then(forget, forget);
    this.#reads.add(settled);
    return result;
  }

  /** For a call that may go on without end: it follows the earlier writes, and holds up no later ones. */
  turn(): Promise<void> {
    return this.read(async () => {});
  }

  write<T>(work: () => Promise<T>): Promise<T> {
    const result = Promise.all([this.#lastWrite, ...this.#reads]).then(work);
    this.#reads.clear();
    this.#lastWrite = result.then(
      () => {},
      () => {},
    );
    return result;
  }
}
