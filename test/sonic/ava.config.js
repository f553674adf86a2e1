// One file at a time, because each release has one folder to run in.
export default {
  files: ['test/sonic/{writes,replay,cookbook}.js'],
  timeout: '5m',
  workerThreads: false,
  concurrency: 1,
};
