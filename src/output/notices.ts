import { escapeControls } from '../support/escape.js';
import { type OptionSpelling, spellOptions } from '../support/option-names.js';
import type { Writer } from './writer.js';

const PROGRESS_DELAY_MS = 500;
const PROGRESS_INTERVAL_MS = 100;
const CLEAR_LINE = '\r\x1b[K';

/** A mistyped option can put a URL with its password into any message. */
function safe(text: string): string {
  return escapeControls(text.replace(/(:\/\/[^\s/:]*:)\S+@/g, '$1****@'));
}

/** Everything that is not data, on stderr. */
export class Notices {
  readonly #stderr: Writer;
  readonly #spell: OptionSpelling;
  #progressDue = Date.now() + PROGRESS_DELAY_MS;
  #showsProgress = false;

  constructor(stderr: Writer, spell: OptionSpelling) {
    this.#spell = spell;
    this.#stderr = stderr;
  }

  readonly note = (message: string): void => {
    this.endProgress();
    void this.#stderr.write(`swssctl: ${this.render(message)}\n`);
  };

  /** A message as it may be shown. */
  render(message: string): string {
    return safe(spellOptions(message, this.#spell));
  }

  /** A note that would only be noise in a script. */
  aside(message: string): void {
    if (this.#stderr.isTerminal) this.note(message);
  }

  prompt(question: string): Promise<void> {
    this.endProgress();
    return this.#stderr.write(safe(question));
  }

  /** Shown only on a terminal, and only once a run has taken a while. */
  progress(describe: () => string): void {
    if (!this.#stderr.isTerminal || Date.now() < this.#progressDue) return;
    this.#progressDue = Date.now() + PROGRESS_INTERVAL_MS;
    this.#showsProgress = true;
    void this.#stderr.write(CLEAR_LINE + safe(describe()));
  }

  endProgress(): void {
    if (this.#showsProgress) void this.#stderr.write(CLEAR_LINE);
    this.#showsProgress = false;
  }

  flushed(): Promise<void> {
    this.endProgress();
    return this.#stderr.flushed();
  }
}
