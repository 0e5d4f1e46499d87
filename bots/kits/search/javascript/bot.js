// A Blokus bot that looks ahead. blokus.js has the rules.
import { createInterface } from "node:readline";
import { BlokusState, Move } from "./blokus.js";

// Stdout is for replies, so whatever you print goes to the match's log.
console.log = console.info = console.debug = console.error;

const SHARE_OF_THE_CLOCK = 0.9;

/**
 * One seat in one match. It searches by alpha-beta, one move deeper each time, over the few moves
 * that look best. It takes all the other seats to be playing against it.
 */
class Bot {
  constructor(start) {
    this.start = start;
    this.seat = start.seat;
    this.params = { nodes: 2000, width: 10, corner: 0.1, room: 0.1, ...start.params };
  }

  /** Have the search compiled on the start-up clock, and not during the first move. */
  warmUp() {
    const state = new BlokusState(this.start.players, this.start.options);
    while (state.toAct() !== null) state.apply(Move.parse(this.choose(state, 15).action));
  }

  act({ view, turn, move_ms }) {
    const state = BlokusState.fromView(this.start.players, this.start.options, view, turn.color);
    return this.choose(state, move_ms * SHARE_OF_THE_CLOCK);
  }

  /** The action, and a note to show beside it in replays. */
  choose(state, thinkingMs) {
    this.deadline = performance.now() + thinkingMs;
    this.nodesLeft = this.params.nodes;
    let moves = this.shortlist(state);
    let note;
    for (let depth = 2; depth <= 20 && !this.isSpent(); depth++) {
      let best = -Infinity;
      for (const move of moves) {
        const value = this.search(after(state, move), depth - 1, best, Infinity);
        if (this.isSpent()) break; // That value is unfinished.
        if (value <= best) continue;
        best = value;
        moves = [move, ...moves.filter((other) => other !== move)]; // The best so far stays first.
        note = `depth ${depth}, value ${value.toFixed(1)}`;
      }
    }
    return { action: moves[0].text, note };
  }

  /** Our lead in points, open corners, and the cells within three steps of those. */
  evaluate(state) {
    this.nodesLeft--;
    let lead = 0;
    for (let color = 0; color < state.colors; color++) {
      if (state.owner(color) === null) continue;
      let worth = state.points[color];
      if (!state.out[color]) {
        let zone = state.openCorners(color);
        worth += this.params.corner * zone.count();
        for (let step = 0; step < 3; step++) {
          zone = zone.or(zone.edges()).and(state.freeCells(color));
          worth += this.params.room * zone.count();
        }
      }
      lead += state.owner(color) === this.seat ? worth : -worth / (state.players - 1);
    }
    return lead;
  }

  search(state, depth, alpha, beta) {
    if (depth === 0 || state.toAct() === null) return this.evaluate(state);
    const isOurs = state.toAct() === this.seat;
    // Large pieces cut off sooner.
    for (const move of depth > 1 ? this.shortlist(state) : state.legal().reverse()) {
      const value = this.search(after(state, move), depth - 1, alpha, beta);
      if (isOurs) alpha = Math.max(alpha, value);
      else beta = Math.min(beta, value);
      if (alpha >= beta || this.isSpent()) break;
    }
    return isOurs ? alpha : beta;
  }

  /** The moves that look best for the seat to act, the best first. */
  shortlist(state) {
    const sign = state.toAct() === this.seat ? 1 : -1;
    const valued = [];
    for (const move of state.legal().reverse()) {
      valued.push({ move, value: sign * this.evaluate(after(state, move)) });
      if (this.isSpent()) break;
    }
    valued.sort((a, b) => b.value - a.value);
    return valued.slice(0, this.params.width).map(({ move }) => move);
  }

  isSpent() {
    return this.nodesLeft <= 0 || performance.now() >= this.deadline;
  }
}

function after(state, move) {
  const next = state.copy();
  next.apply(move);
  return next;
}

let bot;
for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line);
  const reply = { id: message.id };
  if (message.type === "start") {
    if (!bot) new Bot(message).warmUp();
    bot = new Bot(message);
    reply.reuse = true;
  } else if (message.type === "act") {
    Object.assign(reply, bot.act(message));
  }
  if ("id" in message) process.stdout.write(`${JSON.stringify(reply)}\n`);
}
