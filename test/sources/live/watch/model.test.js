// The watch core against a model, under seeded interleavings of writes, events, replies and failures.
// MODEL_RUNS and MODEL_SEED give a longer or a different run.
import { setImmediate as settle } from 'node:timers/promises';
import test from 'ava';
import fc from 'fast-check';
import { Selector } from '../../../../dist/lib/model/selector.js';
import {
  decide,
  EARLY,
  EVENT,
  CAME_AND_WENT,
  REMOVED,
  UNREPORTED,
  WRITTEN,
} from '../../../../dist/lib/sources/live/watch/decide.js';
import { Mirror } from '../../../../dist/lib/sources/live/watch/mirror.js';
import { MomentFinder } from '../../../../dist/lib/sources/live/watch/moment.js';
import { ReadQueue } from '../../../../dist/lib/sources/live/watch/read-queue.js';
import { Session } from '../../../../dist/lib/sources/live/watch/session.js';
import { Traffic } from '../../../../dist/lib/sources/live/watch/traffic.js';
import { ConditionVariable } from '../../../../dist/lib/support/condition-variable.js';
import { ManualClock, ScheduledServer } from './scheduled-server.js';

const RUNS = Number(process.env.MODEL_RUNS ?? 500);
const SEED = Number(process.env.MODEL_SEED ?? 1);
const KEYS = ['T|a', 'T|b', 'T|c', 'T|d'];
const LANES = ['readerUp', 'readerDown', 'subscriberUp', 'subscriberDown'];
const DATABASE = {
  ref: { db: 'CONFIG_DB', id: 4, separator: '|' },
  selector: new Selector({ tables: 'T' }, '|'),
};

/** A database with its whole history, a watch of it, and the rules that the watch must keep. */
class World {
  faults = [];
  moments = 0;
  #data = {
    rows: new Map([
      ['T|a', 'first'],
      ['T|c', 'first'],
    ]),
    swaps: 0,
  };
  #history = [new Map(this.#data.rows)];
  #reported = new Map();
  /** Keys with a `del` event that no DEL has answered, and with an `hset` event since their last DEL. */
  #owedDel = new Set();
  #writtenSinceDel = new Set();
  /** The last state that a scan saw. */
  #scannedAt = 0;
  #clock = new ManualClock();
  #mirror = new Mirror([DATABASE], { initial: true, unchanged: false, raw: false }, this.#clock);
  #finder = new MomentFinder(this.#mirror);
  #isLooking = false;
  #heldLane;
  #server;
  #session;

  get #now() {
    return this.#history.length - 1;
  }

  #expect(holds, rule) {
    if (!holds) this.faults.push(rule);
  }

  #isAsNewAs(time) {
    return KEYS.every((key) =>
      this.#history.slice(time).some((rows) => rows.get(key) === this.#reported.get(key)),
    );
  }

  #report({ table, key: name, row, prev }) {
    const key = `${table}|${name}`;
    this.#expect(prev?.[1] === this.#reported.get(key), 'prev is the row last reported');
    if (row) return void this.#reported.set(key, row[1]);
    this.#expect(prev || this.#writtenSinceDel.has(key), 'a row that came and went gives one DEL');
    for (const keys of [this.#reported, this.#owedDel, this.#writtenSinceDel]) keys.delete(key);
  }

  async reconnect() {
    this.#session?.end(new Error('lost'));
    this.#server = new ScheduledServer(this.#data, {
      scanned: () => (this.#scannedAt = this.#now),
      readTwice: () => this.#expect(false, 'a key is in one read at a time'),
      delivered: (key, event) => {
        if (event === 'hset') this.#writtenSinceDel.add(key);
        else if (this.#reported.has(key)) this.#owedDel.add(key);
      },
    });
    const sink = {
      wakeup: new ConditionVariable(),
      hasRoom: () => true,
      changes: (changes) => changes.map((change) => this.#report(change)),
      gap: () => {},
      mode: () => {},
      synced: () =>
        this.#expect(this.#isAsNewAs(this.#scannedAt), 'SYNCED covers the writes during the listing'),
    };
    const [server, mirror, clock] = [this.#server, this.#mirror, this.#clock];
    this.#session = new Session({ server, mirror, clock, sink, traffic: new Traffic(mirror.databases) });
    await this.#session.subscribe();
    this.#session.run().catch((error) => this.#expect(error.message === 'lost', error.stack));
  }

  set(key) {
    this.#data.rows.set(key, String(this.#now));
    this.#record(key, 'hset');
  }

  del(key) {
    if (this.#data.rows.delete(key)) this.#record(key, 'del');
  }

  #record(key, event) {
    this.#history.push(new Map(this.#data.rows));
    this.#server.publish(key, event);
  }

  swap(key, finding = { kind: 'resync', reason: 'a swap' }) {
    this.#data.finding = finding;
    this.#data.rows = new Map([[key, String(this.#now)]]);
    this.#data.swaps++;
    this.#history.push(new Map(this.#data.rows));
  }

  /** A change that only a listing can find, and that the server only hints at. */
  hide(key) {
    this.swap(key, { kind: 'doubt' });
  }

  move(lane) {
    if (lane !== this.#heldLane) this.#server.lanes[lane].shift()?.();
  }

  /** One connection can be far slower than the other. */
  hold(lane) {
    this.#heldLane = lane;
  }

  tick() {
    this.#clock.advance(500);
  }

  catchUp() {
    const time = this.#now;
    this.#session.catchUp().then(
      () => this.#expect(this.#isAsNewAs(time), 'catchUp covers the writes before it'),
      () => {},
    );
  }

  look() {
    if (this.#isLooking) return;
    this.#isLooking = true;
    const time = this.#now;
    this.#finder
      .find(this.#session, this.#server, ['f'])
      .then(
        (differences) => this.#checkMoment(differences(), time),
        () => {},
      )
      .finally(() => (this.#isLooking = false));
  }

  #checkMoment(rows, since) {
    if (!rows) return;
    this.moments++;
    const allows = (key, value) => {
      const states = rows.find(({ name }) => `T|${name.key}` === key)?.states;
      if (!states) return this.#reported.get(key) === value;
      return states.some((state) => (state === 'unknown' ? value !== undefined : state?.[1] === value));
    };
    const held = this.#history.slice(since).some((state) => KEYS.every((key) => allows(key, state.get(key))));
    this.#expect(held, 'a moment is a state that the database held');
  }

  async runDry() {
    this.hold(undefined);
    this.tick();
    await settle();
    for (let isBusy = true; isBusy; await settle()) {
      isBusy = LANES.some((lane) => this.#server.lanes[lane].length > 0);
      for (const lane of LANES) this.move(lane);
    }
  }

  async finish() {
    // A doubt is answered by a paced listing, which rests after each page.
    for (let round = 0; round < (this.#data.finding?.kind === 'doubt' ? 30 : 2); round++) await this.runDry();
    this.#expect(this.#isAsNewAs(this.#now), 'it converges');
    this.#expect(this.#owedDel.size === 0, 'a deletion gives a DEL, even if the row comes back');
    this.#session.end(new Error('lost'));
  }
}

const stepOf = (weight, name, ...values) => ({
  weight,
  arbitrary: fc.tuple(fc.constant(name), fc.constantFrom(...(values.length > 0 ? values : ['']))),
});

const keepsTheRules = test.macro(async (t, otherSteps, leastMoments) => {
  const step = fc.oneof(
    stepOf(12, 'set', ...KEYS),
    stepOf(8, 'del', ...KEYS),
    stepOf(90, 'move', ...LANES),
    stepOf(3, 'hold', 'subscriberDown', 'readerUp', 'none', 'none'),
    ...otherSteps,
  );
  const schedules = fc.sample(fc.array(step, { minLength: 150, maxLength: 150 }), {
    seed: SEED,
    numRuns: RUNS,
    unbiased: true,
  });
  const broken = new Map();
  let moments = 0;
  for (const [run, schedule] of schedules.entries()) {
    const world = new World();
    await world.reconnect();
    for (const [name, argument] of schedule) {
      await world[name](argument);
      await settle();
    }
    await world.finish();
    moments += world.moments;
    for (const rule of world.faults) if (!broken.has(rule)) broken.set(rule, `run ${run}`);
  }
  t.deepEqual(Object.fromEntries(broken), {});
  t.true(moments >= leastMoments);
});

const [swap, tick] = [stepOf(1, 'swap', ...KEYS), stepOf(2, 'tick')];
test(
  'the rules hold through failures',
  keepsTheRules,
  [stepOf(2, 'reconnect'), stepOf(2, 'catchUp'), swap, tick],
  0,
);
test(
  'a moment is a state that the database held',
  keepsTheRules,
  [stepOf(10, 'look'), stepOf(2, 'runDry'), swap, tick],
  RUNS / 2,
);

test(
  'a doubt that is raised during a listing earns another',
  keepsTheRules,
  [stepOf(4, 'hide', ...KEYS), stepOf(12, 'tick')],
  0,
);

test('what is reported for each row, marks and reading', (t) => {
  const [one, two, none] = [['f', '1'], ['f', '2'], undefined];
  for (const [known, marks, row, decision, unchanged = false] of [
    [none, 0, one, 'added'],
    [none, 0, none, 'nothing'],
    [one, 0, none, 'deleted'],
    [one, EVENT | WRITTEN, two, 'changed'],
    [one, EVENT | WRITTEN, one, 'nothing'],
    [one, EVENT | WRITTEN, one, 'changed', true],
    [one, 0, one, 'nothing', true],
    [one, EVENT | REMOVED | WRITTEN, one, 'replaced'],
    [none, EVENT | REMOVED, none, 'nothing'],
    [none, EVENT | REMOVED | WRITTEN, one, 'added'],
    [none, EVENT | REMOVED | WRITTEN | CAME_AND_WENT, one, 'replaced'],
    [none, EVENT | WRITTEN, none, 'deleted'],
    [none, EVENT | REMOVED | EARLY, none, 'deleted'],
    [one, EVENT | WRITTEN | EARLY | UNREPORTED, one, 'added'],
    [one, EVENT | WRITTEN | EARLY, one, 'nothing'],
  ])
    t.is(decide(known, marks, row, { unchanged, raw: false }), decision, JSON.stringify([known, marks, row]));
});

test('a quiet database passes a busy one only once that is late', (t) => {
  const firstTwo = (date) => {
    const queue = new ReadQueue(2, () => true);
    for (const name of ['busy1', 'busy2', 'busy3']) queue.add(0, name, 1000);
    queue.add(1, 'quiet', 1001);
    const taken = [];
    queue.take(2, date, (name) => taken.push(name));
    return taken;
  };
  t.deepEqual(
    [firstTwo(1100), firstTwo(2000)],
    [
      ['busy1', 'busy2'],
      ['quiet', 'busy1'],
    ],
  );
});
