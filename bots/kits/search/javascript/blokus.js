// The rules of Blokus, for every variant. The names are those of the Python SDK.

// Smallest first, each drawn row by row.
const DRAWINGS = `
  I1:#  I2:##  I3:###  V3:##/#.  I4:####  L4:###/#..  O4:##/##  T4:###/.#.  Z4:##./.##
  F5:.#./##./.##  I5:#####  L5:####/#...  N5:###./..##  P5:###/##.  T5:###/.#./.#.
  U5:###/#.#  V5:###/#../#..  W5:##./.##/..#  X5:.#./###/.#.  Y5:####/.#..  Z5:##./.#./.##`;

/** By name, smallest first: a piece's squares as [column, row], from 0 at a1. */
export const PIECES = {};
for (const [, name, drawing] of DRAWINGS.matchAll(/(\w+):(\S+)/g)) {
  PIECES[name] = cellsMarked(drawing.split("/"), "#");
}

function cellsMarked(lines, mark) {
  return lines.flatMap((line, row) => [...line.matchAll(mark)].map(({ index }) => [index, row]));
}

/** The lower left of the squares' bounding box, and the squares as seen from there, by row. */
function normalized(cells) {
  const [column, row] = [0, 1].map((axis) => Math.min(...cells.map((cell) => cell[axis])));
  const squares = cells.map(([x, y]) => [x - column, y - row]);
  return { column, row, squares: squares.sort((a, b) => a[1] - b[1] || a[0] - b[0]) };
}

/** By piece: each distinct way to turn or flip it, as its squares. */
const ORIENTATIONS = {};
for (const [piece, shape] of Object.entries(PIECES)) {
  const distinct = new Map();
  let squares = shape;
  for (let turn = 0; turn < 8; turn++) {
    // Four quarter turns, a flip, and four more.
    squares = normalized(squares.map(([x, y]) => [turn === 4 ? y : -y, x])).squares;
    distinct.set(String(squares), squares);
  }
  ORIENTATIONS[piece] = [...distinct.keys()].sort().map((key) => distinct.get(key));
}

/** A set of cells, which never changes. The cell in column c and row r is bit c of rows[r]. */
export class Mask {
  constructor(rows) {
    this.rows = rows;
  }

  static of(size, cells) {
    const rows = new Array(size).fill(0);
    for (const [column, row] of cells) rows[row] |= 1 << column;
    return new Mask(rows);
  }

  has(column, row) {
    return ((this.rows[row] >> column) & 1) === 1;
  }

  count() {
    let total = 0;
    for (let bits of this.rows) {
      for (; bits; bits &= bits - 1) total++;
    }
    return total;
  }

  or(other) {
    return new Mask(this.rows.map((bits, row) => bits | other.rows[row]));
  }

  and(other) {
    return new Mask(this.rows.map((bits, row) => bits & other.rows[row]));
  }

  without(other) {
    return new Mask(this.rows.map((bits, row) => bits & ~other.rows[row]));
  }

  /** The cells that share a side with one of these. They may lie past the board's edge. */
  edges() {
    return new Mask(this.rows.map((bits, row) => beside(bits) | this.#aboveOrBelow(row)));
  }

  /** The cells diagonal to one of these. They may lie past the board's edge. */
  corners() {
    return new Mask(this.rows.map((_, row) => beside(this.#aboveOrBelow(row))));
  }

  #aboveOrBelow(row) {
    const { rows } = this;
    return (row > 0 ? rows[row - 1] : 0) | (row + 1 < rows.length ? rows[row + 1] : 0);
  }
}

const beside = (bits) => (bits << 1) | (bits >> 1);

/** A piece's name and squares, with the lower left of their bounding box on this cell. */
export class Move {
  constructor(piece, squares, column, row) {
    this.piece = piece;
    this.squares = squares;
    this.column = column;
    this.row = row;
  }

  /** Read a move as the harness writes it, such as "a19,a20", or throw a RangeError. */
  static parse(text) {
    const cell = (name) => [name.charCodeAt(0) - "a".charCodeAt(0), Number(name.slice(1)) - 1];
    const { column, row, squares } = normalized(text.split(",").map(cell));
    const isIt = (each) => String(each) === String(squares);
    const piece = Object.keys(PIECES).find((name) => ORIENTATIONS[name].some(isIt));
    if (!piece || column < 0 || row < 0) throw new RangeError(`${text} is no piece`);
    return new Move(piece, squares, column, row);
  }

  get cells() {
    return this.squares.map(([right, up]) => [this.column + right, this.row + up]);
  }

  /** The action to send. */
  get text() {
    const name = ([column, row]) => String.fromCharCode("a".charCodeAt(0) + column) + (row + 1);
    return this.cells.map(name).join(",");
  }
}

/**
 * A position. Its arrays are by color. Read its fields, but change it only through `apply`.
 * There is no undo: `copy` it before you try a move.
 */
export class BlokusState {
  /** The empty board. `options` are those of the `start` message. */
  constructor(players, options) {
    const duo = options.variant === "duo";
    const starts = (duo ? ["e10", "j5"] : ["a20", "t20", "t1", "a1"]).map(Move.parse);
    const size = duo ? 14 : 20;
    this.players = players;
    this.size = size;
    this.colors = starts.length;
    this.hasBonuses = options.scoring === "advanced";
    this.color = 0; // The one to move.
    this.remaining = starts.map(() => Object.keys(PIECES));
    this.points = starts.map(() => 0);
    this.out = starts.map(() => false);
    this.covered = starts.map(() => Mask.of(size, []));
    this.free = starts.map(() => new Mask(new Array(size).fill((1 << size) - 1)));
    this.corners = starts.map((start) => Mask.of(size, start.cells));
  }

  /** The position that the `view` of an `act` message shows, with that color to move. */
  static fromView(players, options, view, color) {
    const state = new BlokusState(players, options);
    for (let each = 0; each < state.colors; each++) {
      cover(state, each, Mask.of(state.size, cellsMarked(view.board, each)));
    }
    const { remaining, points, out } = structuredClone(view);
    return Object.assign(state, { color, remaining, points, out });
  }

  copy() {
    const twin = Object.assign(Object.create(BlokusState.prototype), this);
    // Masks and lists of pieces are replaced and never changed, so copies can share them.
    for (const name of ["remaining", "points", "out", "covered", "free", "corners"]) {
      twin[name] = this[name].slice();
    }
    return twin;
  }

  /** The seat that owes a move, or null when the match is over. */
  toAct() {
    return this.out[this.color] ? null : this.seatOf(this.color);
  }

  /** The seat that the color scores for. With three players, green's is null. */
  owner(color) {
    return this.players === 3 && color === 3 ? null : color % this.players;
  }

  /** The seat that places the color's next piece. */
  seatOf(color) {
    return this.owner(color) ?? (21 - this.remaining[color].length) % 3;
  }

  /** The cells that the color may cover: empty, and not beside its own pieces. */
  freeCells(color) {
    return this.free[color];
  }

  /** The free cells of which the color's next piece must cover one. */
  openCorners(color) {
    return this.corners[color].and(this.free[color]);
  }

  /** The moves that the color would have if it were its turn, in the harness's order. */
  moves(color, most = Infinity) {
    const free = this.free[color].rows;
    const open = this.openCorners(color).rows;
    const found = [];
    for (const piece of this.remaining[color]) {
      for (const squares of ORIENTATIONS[piece]) {
        for (let row = this.size - 1 - squares.at(-1)[1]; row >= 0; row--) {
          for (let bits = fits(squares, row, free, open); bits; ) {
            const column = 31 - Math.clz32(bits);
            bits ^= 1 << column;
            found.push(new Move(piece, squares, column, row));
            if (found.length >= most) return found;
          }
        }
      }
    }
    return found;
  }

  legal() {
    return this.moves(this.color);
  }

  /** Play a move. An illegal one throws a RangeError, and changes nothing. */
  apply(move) {
    const { color } = this;
    const { cells, piece } = move;
    const isFree = ([column, row]) => column < this.size && this.free[color].has(column, row);
    const isCorner = ([column, row]) => this.corners[color].has(column, row);
    if (!(this.remaining[color].includes(piece) && cells.every(isFree) && cells.some(isCorner))) {
      throw new RangeError(`${move.text} is illegal`);
    }
    cover(this, color, Mask.of(this.size, cells));
    this.remaining[color] = this.remaining[color].filter((name) => name !== piece);
    this.points[color] += cells.length;
    if (this.hasBonuses && !this.remaining[color].length) {
      this.points[color] += piece === "I1" ? 20 : 15;
    }
    for (let step = 1; step <= this.colors; step++) {
      const next = (color + step) % this.colors;
      this.out[next] ||= !this.moves(next, 1).length;
      if (!this.out[next]) {
        this.color = next;
        return;
      }
    }
  }

  /** By seat. */
  scores() {
    const totals = new Array(this.players).fill(0);
    for (const [color, points] of this.points.entries()) {
      if (this.owner(color) !== null) totals[this.owner(color)] += points;
    }
    return totals;
  }

  /** A string for a transposition table, equal for equal positions however they came about. */
  key() {
    const color = this.toAct() === null ? "over" : this.color;
    return String([color, this.points, this.covered.map((mask) => mask.rows)]);
  }
}

function cover(state, color, cells) {
  state.covered[color] = state.covered[color].or(cells);
  state.free = state.free.map((free) => free.without(cells));
  state.free[color] = state.free[color].without(cells.edges());
  state.corners[color] = state.corners[color].or(cells.corners());
}

/** The columns at which the squares lie on free cells and cover a corner, as bits. */
function fits(squares, row, free, open) {
  let inside = -1;
  let touching = 0;
  for (const square of squares) {
    inside &= free[row + square[1]] >> square[0];
    touching |= open[row + square[1]] >> square[0];
  }
  return inside & touching;
}
