// Scripts take and give one string, because ioredis is slow per argument and per reply item.
// Redis's cjson passes any bytes through, so the data stays exact and is never part of the code.
import { fromBytes, toBuffer } from '../../../support/bytes.js';

export function toScriptData(value: unknown): Buffer {
  const json = JSON.stringify(value);
  if (!json.includes('\\ud')) return Buffer.from(json);
  // JSON.stringify escapes the lone surrogates that stand for stray bytes, and cjson would refuse them.
  return toBuffer(
    json.replace(/\\(?:\\|u(d[89a-f]..))/g, (escape, hex?: string) =>
      hex ? String.fromCharCode(Number.parseInt(hex, 16)) : escape,
    ),
  );
}

export function fromScriptData(reply: Buffer): unknown {
  return JSON.parse(fromBytes(reply));
}

/** Without indentation and comment lines, because Redis hashes a script's whole text at every call. */
export function compact(script: string): string {
  return script.replace(/^ *(?:--.*\n)?/gm, '');
}
