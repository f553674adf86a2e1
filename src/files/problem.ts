import { InputError } from '../model/errors.js';

/** A fault in a file, before the file's name is added to it. */
export class Problem extends InputError {
  readonly line: number;

  constructor(line: number, cause: string) {
    super(cause);
    this.line = line;
  }
}

/** Gives a line to errors that have none yet. */
export function atLine<T>(line: number, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof InputError && !(error instanceof Problem) ? new Problem(line, error.message) : error;
  }
}

export function inFile<T>(name: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof Problem ? new InputError(`${name}: line ${error.line}: ${error.message}`) : error;
  }
}
