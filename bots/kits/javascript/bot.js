// A bot for both games: edit playBlokus and playModernArt. protocol.md describes the messages.
import { createInterface } from "node:readline";

// Stdout is for replies, so whatever you print goes to the match's log.
console.log = console.info = console.debug = console.error;

/** One seat in one match. */
class Bot {
  constructor(start) {
    this.start = start;
    this.randomState = start.seed;
    this.note = undefined; // Shown beside the action in replays.
  }

  /** Any of the largest pieces that fit. A move is its cells, such as "a19,a20". */
  playBlokus({ legal }) {
    const size = (move) => move.split(",").length;
    const most = size(legal.at(-1)); // The smallest come first.
    const largest = legal.filter((move) => size(move) === most);
    this.note = `one of ${largest.length} largest moves`;
    return this.pick(largest);
  }

  /** Sell any card, and pay up to a share of what a lot fetches if its artist comes second. */
  playModernArt({ turn: { phase }, view: { lot, money, tiles }, legal }) {
    if (phase === "offer" || phase === "second_card") {
      return this.pick(legal.filter((action) => action.type === "offer"));
    }
    const earlierTiles = tiles[lot.cards[0].artist].reduce((sum, tile) => sum + tile, 0);
    const worth = (earlierTiles + this.start.facts.tile_values[1]) * lot.cards.length;
    const limit = Math.min(Math.floor(worth * (this.start.params?.share ?? 0.5)), money);
    this.note = `would pay ${limit}`;
    if (phase === "set_price") return { type: "price", amount: limit };
    if (phase === "fixed_price") return { type: lot.price <= limit ? "buy" : "pass" };
    if (lot.high_bid >= limit) return { type: "pass" };
    return { type: "bid", amount: phase === "open" ? lot.high_bid + 1 : limit };
  }

  /** Math.random takes no seed, so matches played with it could not be repeated. */
  pick(items) {
    this.randomState = (Math.imul(this.randomState, 1664525) + 1013904223) >>> 0;
    return items[Math.floor((this.randomState / 2 ** 32) * items.length)];
  }
}

let bot;
for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line);
  const reply = { id: message.id };
  if (message.type === "start") {
    bot = new Bot(message);
    reply.reuse = true;
  } else if (message.type === "act") {
    bot.note = undefined;
    reply.action =
      bot.start.game === "blokus" ? bot.playBlokus(message) : bot.playModernArt(message);
    reply.note = bot.note;
  }
  if ("id" in message) process.stdout.write(JSON.stringify(reply) + "\n");
}
