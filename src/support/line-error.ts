import { InputError } from './errors.js';

/** A fault in a file, before the file's name is added to it. */
export class LineError extends InputError {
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
    throw error instanceof InputError && !(error instanceof LineError)
      ? new LineError(line, error.text)
      : error;
  }
}

/** The error with its place in front, if it has a line. */
export function inFile(name: string, error: unknown): unknown {
  return error instanceof LineError ? new InputError(`${name}: line ${error.line}: ${error.text}`) : error;
}
