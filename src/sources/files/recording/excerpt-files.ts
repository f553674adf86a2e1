import { inChunks, obtain } from '../../../support/collections.js';
import { InputError } from '../../../support/errors.js';
import { type InputFile, lineRuns, MIB, type Opened } from '../bytes/file.js';
import { fileNamedIn } from './excerpt.js';

const MAX_EXCERPT_BYTES = 500 * MIB;

/** The lines of each file that an excerpt names. grep lists the newest rotation first, so they must be put in order. */
export async function filesOfExcerpt(opened: Opened): Promise<InputFile[]> {
  const texts = new Map<string, string[]>();
  let [size, path] = [0, ''];
  const { file } = opened;
  for await (const run of lineRuns(opened)) {
    if ((size += run.length) > MAX_EXCERPT_BYTES)
      throw new InputError(
        `${file.name} is an excerpt over the limit of 500 MiB; read the recordings themselves`,
      );
    for (const line of run.toString('latin1').split(/(?<=\n)/)) {
      path = fileNamedIn(line) ?? path;
      obtain(texts, path, () => []).push(line);
    }
  }
  return Array.from(texts, ([path, lines]) => ({
    name: `${file.name}: ${path}`,
    path,
    isPipe: false,
    endsWhole: false,
    async *read() {
      for (const some of inChunks(lines, 500)) yield Buffer.from(some.join(''), 'latin1');
    },
  }));
}
