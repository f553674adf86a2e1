import { Masker } from '../model/secrets.js';
import { escapeControls } from '../support/escape.js';
import { type OptionSpelling, spellOptions } from '../support/option-names.js';
import type { Writer } from './writer.js';

const PROGRESS_DELAY_MS = 500;
const PROGRESS_INTERVAL_MS = 100;
const CLEAR_LINE = '\r\x1b[K';

/** A mistyped option can put a URL with its password into any message. */
const URL_PASSWORD = /(:\/\/[^\s/:]*:)\S+@/g;

/** A message without the password of a URL, and without anything that a terminal would act on. */
export function showable(message: string): string {
  return escapeControls(message.replace(URL_PASSWORD, '$1****@'));
}

/** Everything that is not data, on stderr. */
export class Notices {
  readonly #stderr: Writer;
  readonly #spell: OptionSpelling;
  #masker: Masker | undefined = new Masker({ forPeople: false });
  #commandLine: readonly string[] = [];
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

  /** A message as it may be shown. Keys are masked where a message is made, and what the user typed is masked here. */
  render(message: string): string {
    let text = spellOptions(message, this.#spell);
    for (const [typed, masked] of this.#masker?.typed(this.#commandLine) ?? [])
      text = text.replaceAll(typed, () => masked);
    return showable(text);
  }

  /** Messages repeat arguments, and only the command line shows where a secret among them begins and ends. */
  maskArguments(commandLine: readonly string[]): void {
    this.#commandLine = commandLine;
  }

  showSecrets(): void {
    this.#masker = undefined;
  }

  /** A note that would only be noise in a script. */
  aside(message: string): void {
    if (this.#stderr.isTerminal) this.note(message);
  }

  prompt(question: string): Promise<void> {
    this.endProgress();
    return this.#stderr.write(this.render(question));
  }

  /** Shown only on a terminal, and only once a run has taken a while. */
  progress(describe: () => string): void {
    if (!this.#stderr.isTerminal || Date.now() < this.#progressDue) return;
    this.#progressDue = Date.now() + PROGRESS_INTERVAL_MS;
    this.#showsProgress = true;
    void this.#stderr.write(CLEAR_LINE + this.render(describe()));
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
