/** Every exit status with its meaning. The man page is made from this, and a test holds the docs to it. */
export const EXIT_STATUSES = {
  done: [0, 'Done. Also a listing whose reader left, an empty table, and --timeout without --count.'],
  no: [1, 'The answer is no: a named row or a --value is absent, diff found a difference, or --fail-on held.'],
  usage: [
    2,
    'Bad usage or input, or a missing confirmation. Nothing was written, except earlier tuples of load --follow.',
  ],
  server: [3, 'The server is unreachable or refused. The message says whether anything was written.'],
  internal: [70, 'A bug in swssctl.'],
  output: [74, 'The output could not be written.'],
  timeout: [124, '--timeout passed before --count, --for or the command of --during was done.'],
  SIGHUP: [129, 'The terminal hung up.'],
  SIGINT: [130, 'Interrupted, with all pending output written. A second signal ends it at once.'],
  SIGTERM: [143, 'Terminated, in the same way.'],
} as const;

export const Exit = Object.fromEntries(
  Object.entries(EXIT_STATUSES).map(([name, [status]]) => [name, status]),
) as Record<keyof typeof EXIT_STATUSES, number>;
