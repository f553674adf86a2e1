import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { makeFolder } from './server.js';

/** Carries the bytes of every connection in one direction, which share its rate. */
class Lane {
  freeAt = 0;
  isHeld = false;

  /** The longest chain of crossings, each sent after the last had arrived, that ends on this lane. */
  crossings = 0;

  constructor(link) {
    this.link = link;
  }

  /** Holds at most `window` bytes, as a real link does, so that a sender that is too fast feels it. */
  carry(from, to, onChunk = () => {}) {
    const { link } = this;
    const queue = [];
    let [held, timer] = [0, undefined];
    const deliver = () => {
      clearTimeout(timer);
      const isHeld = link.frozen || this.isHeld;
      while (!isHeld && !to.writableNeedDrain && queue[0]?.dueAt <= performance.now()) {
        const { chunk, crossings } = queue.shift();
        if (!chunk) return void to.end(() => to.destroy());
        this.crossings = Math.max(this.crossings, crossings);
        held -= chunk.length;
        to.write(chunk);
      }
      if (held < link.window) from.resume();
      if (queue.length > 0 && !to.destroyed)
        timer = setTimeout(deliver, isHeld || to.writableNeedDrain ? 10 : queue[0].dueAt - performance.now());
    };
    const send = (chunk) => {
      this.freeAt =
        Math.max(this.freeAt, performance.now()) + ((chunk?.length ?? 0) * 8000) / link.bitsPerSecond;
      queue.push({ chunk, dueAt: this.freeAt + link.roundTripMs / 2, crossings: this.opposite.crossings + 1 });
      if (queue.length === 1) deliver();
    };
    from.on('data', (chunk) => {
      onChunk(chunk);
      const piece = link.bitsPerSecond === Infinity ? chunk.length : 4096;
      held += chunk.length;
      for (let at = 0; at < chunk.length; at += piece) send(chunk.subarray(at, at + piece));
      if (held >= link.window) from.pause();
    });
    from.on('close', () => send(undefined));
    to.on('drain', deliver);
  }
}

/**
 * A slow link in front of a server. Use it wherever a server goes: it has a `socket`, or with `tcp` a
 * loopback `port`. The settings can be changed while it runs. `window` is ssh's by default.
 */
export class Link {
  frozen = false;
  bytesUp = 0;
  bytesDown = 0;
  #folder = makeFolder();
  #sockets = new Set();
  #listener;
  #lanes;

  static async start(
    target,
    { roundTripMs = 0, bitsPerSecond = Infinity, window = 2 * 1024 * 1024, tcp = false } = {},
  ) {
    const link = Object.assign(new Link(), { roundTripMs, bitsPerSecond, window });
    const [up, down] = (link.#lanes = [new Lane(link), new Lane(link)]);
    [up.opposite, down.opposite] = [down, up];
    link.#listener = createServer({ noDelay: true }, (client) => {
      const upstream = connect(
        tcp ? { host: '127.0.0.1', port: target.port, noDelay: true } : { path: target.socket },
      );
      for (const socket of [client, upstream]) {
        link.#sockets.add(socket);
        socket.on('error', () => {}).on('close', () => link.#sockets.delete(socket));
      }
      up.carry(client, upstream, (chunk) => (link.bytesUp += chunk.length));
      down.carry(upstream, client, (chunk) => (link.bytesDown += chunk.length));
    });
    if (!tcp) link.socket = join(link.#folder, 'link.sock');
    await once(
      link.#listener.listen(tcp ? { host: '127.0.0.1', port: 0 } : { path: link.socket }),
      'listening',
    );
    if (tcp) link.port = link.#listener.address().port;
    return link;
  }

  /** The round trips that were waited for, one after another, since the last call. Needs a delay. */
  async takeRoundTrips() {
    const count = Math.floor(this.#lanes[1].crossings / 2);
    // What is still on its way belongs to this count, not to the next.
    await sleep(2 * this.roundTripMs);
    for (const lane of this.#lanes) lane.crossings = 0;
    return count;
  }

  /** Nothing passes, not even a close, as when a laptop's lid is shut. */
  freeze() {
    this.frozen = true;
  }

  /** Commands wait, while replies and events still arrive. */
  holdCommands() {
    this.#lanes[0].isHeld = true;
  }

  thaw() {
    this.frozen = this.#lanes[0].isHeld = false;
  }

  /** Drops every connection, and accepts new ones. */
  cut() {
    for (const socket of this.#sockets) socket.destroy();
  }

  stop() {
    this.cut();
    this.#listener.close();
    rmSync(this.#folder, { recursive: true, force: true });
  }
}

/** A link that ends with the test. */
export async function linkTo(t, target, settings) {
  const link = await Link.start(target, settings);
  t.teardown(() => link.stop());
  return link;
}
