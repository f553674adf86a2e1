import type { OptionSpelling } from '../support/option-names.js';

const SPECIAL: Record<string, string> = {
  db: '-d',
  namespace: '-n',
  socket: '-s',
  url: '-u',
  fields: '--field',
  tables: '--table',
  ignoreFields: '--ignore-field',
  password: 'REDISCLI_AUTH',
};

/** The library's `dbConfig` is `--db-config` here, and `tls.ca` is `--tls-ca`. */
export const asFlag: OptionSpelling = (name, value) => {
  const flag = SPECIAL[name] ?? `--${name.replace(/\.|(?=[A-Z])/g, '-').toLowerCase()}`;
  return value === undefined ? flag : `${flag} ${value}`;
};
