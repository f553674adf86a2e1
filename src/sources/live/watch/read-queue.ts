/** Beyond this wait, the order of events matters less than hearing of a quiet database. */
const LATE_MS = 500;

/** The waiting items of one database, oldest first. */
class Line<Item> {
  /** Counts of items ever added and ever finished. */
  added = 0;
  finished = 0;
  #items: Item[] = [];
  #turns: number[] = [];
  #times: number[] = [];
  #head = 0;

  get length(): number {
    return this.#items.length - this.#head;
  }

  get first(): Item {
    return this.#items[this.#head];
  }

  get firstTurn(): number {
    return this.#turns[this.#head];
  }

  get firstTime(): number {
    return this.#times[this.#head];
  }

  push(item: Item, turn: number, time: number): void {
    this.added++;
    this.#items.push(item);
    this.#turns.push(turn);
    this.#times.push(time);
  }

  shift(): void {
    if (++this.#head < 1024 || this.#head * 2 < this.#items.length) return;
    this.#items = this.#items.slice(this.#head);
    this.#turns = this.#turns.slice(this.#head);
    this.#times = this.#times.slice(this.#head);
    this.#head = 0;
  }
}

/** Items in the order of their arrival, except that a database with a backlog holds up no other. */
export class ReadQueue<Item> {
  readonly #lines: readonly Line<Item>[];
  readonly #isReady: (item: Item) => boolean;
  #turn = 0;

  constructor(lines: number, isReady: (item: Item) => boolean) {
    this.#lines = Array.from({ length: lines }, () => new Line());
    this.#isReady = isReady;
  }

  /** `time` is that of the event, or 0 for an item of a listing. */
  add(line: number, item: Item, time: number): void {
    this.#lines[line].push(item, this.#turn++, time);
  }

  /** Each item that was taken must be finished, in the order of its line. */
  finish(line: number): void {
    this.#lines[line].finished++;
  }

  /** Gives a test of whether all that has been added until now is finished. */
  checkpoint(): () => boolean {
    const targets = this.#lines.map(({ added }) => added);
    return () => this.#lines.every(({ finished }, i) => finished >= targets[i]);
  }

  #oldest(): Line<Item> | undefined {
    let oldest: Line<Item> | undefined;
    for (const line of this.#lines)
      if (line.length > 0 && (!oldest || line.firstTurn < oldest.firstTurn)) oldest = line;
    return oldest;
  }

  get canTake(): boolean {
    const oldest = this.#oldest();
    return oldest !== undefined && this.#isReady(oldest.first);
  }

  take(limit: number, date: number, onItem: (item: Item, time: number) => void): void {
    let taken = 0;
    const takeFrom = (line: Line<Item> | undefined): boolean => {
      if (!line?.length || !this.#isReady(line.first)) return false;
      onItem(line.first, line.firstTime);
      line.shift();
      taken++;
      return true;
    };
    const oldest = this.#oldest();
    if (oldest && date - oldest.firstTime > LATE_MS) {
      const others = this.#lines.filter((line) => line !== oldest && line.length > 0);
      for (const line of others.sort((a, b) => a.length - b.length))
        while (taken < limit / 2 && line.firstTime > 0 && takeFrom(line));
    }
    while (taken < limit && takeFrom(this.#oldest()));
  }
}
