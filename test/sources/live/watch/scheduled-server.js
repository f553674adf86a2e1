// A server and a clock that do nothing until they are told to, so that a test can choose every interleaving.

export class ManualClock {
  #now = 1;
  #timers = new Set();

  now = () => this.#now;
  date = () => this.#now;

  after(ms, listener) {
    const timer = { at: this.#now + ms, listener };
    this.#timers.add(timer);
    return () => this.#timers.delete(timer);
  }

  advance(ms) {
    this.#now += ms;
    for (const timer of this.#timers) if (timer.at <= this.#now && this.#timers.delete(timer)) timer.listener();
  }
}

/** One pair of connections to `data`. Each keeps its own order, and neither knows of the other's. */
export class ScheduledServer {
  batchSize = 2;
  readWindow = 3;
  readingMs = 0;
  /** Requests on their way up, and replies and events on their way down. */
  lanes = { readerUp: [], readerDown: [], subscriberUp: [], subscriberDown: [] };
  #data;
  #observer;
  #listener;
  #pending = new Set();
  #reading = new Set();
  #swaps;
  #isClosed = false;

  /** `data` has `rows`, a Map from keys to values, `swaps`, a count of silent changes, and the `finding` for one. */
  constructor(data, observer) {
    this.#data = data;
    this.#observer = observer;
    this.#swaps = data.swaps;
  }

  #request(connection, run) {
    if (this.#isClosed) return Promise.reject(new Error('closed'));
    return new Promise((resolve, reject) => {
      this.#pending.add(reject);
      this.lanes[`${connection}Up`].push(() => {
        const reply = run();
        this.lanes[`${connection}Down`].push(() => resolve(reply));
      });
    });
  }

  #rowOf(key) {
    return this.#data.rows.has(key) ? ['f', this.#data.rows.get(key)] : undefined;
  }

  publish(key, event) {
    this.lanes.subscriberDown.push(() => {
      this.#observer.delivered(key, event);
      this.#listener.event(4, key, event);
    });
  }

  async start(_, listener) {
    this.#listener = listener;
  }

  async *keys() {
    for (const page of [/[ab]$/, /[^ab]$/]) {
      yield await this.#request('reader', () => {
        this.#observer.scanned();
        return [...this.#data.rows.keys()].filter((key) => page.test(key));
      });
    }
  }

  async read(_, keys) {
    for (const key of keys)
      if (this.#reading.size === this.#reading.add(key).size) this.#observer.readTwice(key);
    const rows = await this.#request('reader', () => keys.map((key) => this.#rowOf(key)));
    for (const key of keys) this.#reading.delete(key);
    return rows;
  }

  /** Like a server whose database is large, and which can only take two keys in one step. */
  snapshot([{ keys }]) {
    return this.#request(
      'reader',
      () => keys && [new Map(keys.slice(-2).map((key) => [key, this.#rowOf(key)]))],
    );
  }

  catchUp() {
    return this.#request('subscriber', () => {});
  }

  check() {
    return this.#request('reader', () => {
      if (this.#swaps === this.#data.swaps) return undefined;
      this.#swaps = this.#data.swaps;
      return this.#data.finding;
    });
  }

  close() {
    this.#isClosed = true;
    for (const lane of Object.values(this.lanes)) lane.length = 0;
    for (const reject of this.#pending) reject(new Error('closed'));
  }
}
