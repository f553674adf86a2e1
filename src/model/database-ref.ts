/** One database of one switch. Changes from the same database share the same object. */
export interface DatabaseRef {
  readonly db: string;
  readonly id: number;
  readonly separator: string;
  /** Absent for the host's own databases. */
  readonly namespace?: string;
  readonly host?: string;
}

/** `leaf1 asic0 CONFIG_DB`, without the parts that do not apply. */
export function refLabel({ host, namespace, db }: DatabaseRef): string {
  return `${host ? `${host} ` : ''}${namespace ? `${namespace} ` : ''}${db}`;
}
