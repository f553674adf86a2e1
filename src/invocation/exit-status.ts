/** Every exit status with its meaning. The man page is made from this, and a test holds the docs to it. */
export const EXIT_STATUSES = {
  done: [0, 'Done. Also an empty table, a listing whose reader left, and --timeout without --count.'],
  no: [
    1,
    'The answer is no: a named row or a --value is absent, diff found a difference, --fail-on held, set --glob matched nothing, or a recording ended before --count was met.',
  ],
  usage: [
    2,
    'Bad usage or input, a missing confirmation, or rows that are only in another database. Nothing was written, except earlier tuples of load --follow.',
  ],
  server: [3, 'The server is unreachable or refused. The message says whether anything was written.'],
  internal: [70, 'A bug in swssctl.'],
  output: [74, 'The output could not be written.'],
  timeout: [124, '--timeout passed before --count, --for or the command of --during was done.'],
  SIGHUP: [129, 'The terminal hung up. Under nohup, or with no stream on a terminal, a hang-up is ignored.'],
  SIGINT: [130, 'Interrupted, with all pending output written. A second signal ends it at once.'],
  SIGTERM: [143, 'Terminated, in the same way.'],
} as const;

export const Exit = Object.fromEntries(
  Object.entries(EXIT_STATUSES).map(([name, [status]]) => [name, status]),
) as Record<keyof typeof EXIT_STATUSES, number>;
