// Takes the searching bot's place, and lets test_kit_rules.py drive the rules beside it.
import { createInterface } from "node:readline";
import { BlokusState, Move } from "./blokus.js";

function perft(state, depth) {
  if (depth === 1) return state.legal().length;
  let total = 0;
  for (const move of state.legal()) {
    const next = state.copy();
    next.apply(move);
    total += perft(next, depth - 1);
  }
  return total;
}

let board;

function answer({ type, players, options, view, color, action, depth }) {
  if (type === "perft") return perft(board, depth);
  if (type === "board") board = new BlokusState(players, options);
  if (type === "view") board = BlokusState.fromView(players, options, view, color);
  if (type === "move") {
    board.copy().apply(Move.parse(action)); // This must leave the original as it is.
    board.apply(Move.parse(action));
  }
  return {
    seat: board.toAct(),
    color: board.color,
    legal: board.legal().map((move) => move.text),
    colors: board.points.map((points, each) => [
      points,
      board.out[each],
      board.freeCells(each).count(),
      board.openCorners(each).count(),
    ]),
    scores: board.scores(),
    key: board.key(),
  };
}

for await (const line of createInterface({ input: process.stdin })) {
  try {
    console.log(JSON.stringify(answer(JSON.parse(line))));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    console.log("null");
  }
}
