//! The rules of Blokus, for every variant. The names are those of the Python SDK.

use std::array::from_fn;
use std::collections::hash_map::DefaultHasher;
use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::ops::{BitAnd, BitOr};

use crate::json::Json;

const LARGEST_SIZE: usize = 20;

/// Each piece's name and drawing, smallest first. Elsewhere, a piece is its index here.
#[rustfmt::skip]
pub const PIECES: [(&str, &str); 21] = [
    ("I1", "#"),           ("I2", "##"),          ("I3", "###"),         ("V3", "##/#."),
    ("I4", "####"),        ("L4", "###/#.."),     ("O4", "##/##"),       ("T4", "###/.#."),
    ("Z4", "##./.##"),     ("F5", ".#./##./.##"), ("I5", "#####"),       ("L5", "####/#..."),
    ("N5", "###./..##"),   ("P5", "###/##."),     ("T5", "###/.#./.#."), ("U5", "###/#.#"),
    ("V5", "###/#../#.."), ("W5", "##./.##/..#"), ("X5", ".#./###/.#."), ("Y5", "####/.#.."),
    ("Z5", "##./.#./.##"),
];

/// A column and a row, from 0 at a1.
pub type Square = (usize, usize);

/// One way to turn or flip a piece. Its squares touch both axes, and go by row, then column.
#[derive(Debug, PartialEq, Eq)]
pub struct Orientation {
    pub piece: usize,
    pub squares: Vec<Square>,
}

pub fn orientations() -> &'static [Orientation] {
    thread_local! {
        static ALL: &'static [Orientation] =
            Vec::from_iter((0..PIECES.len()).flat_map(orientations_of)).leak();
    }
    ALL.with(|all| *all)
}

fn orientations_of(piece: usize) -> impl Iterator<Item = Orientation> {
    let mut squares = Vec::new();
    for (row, line) in PIECES[piece].1.split('/').enumerate() {
        squares.extend(line.match_indices('#').map(|(column, _)| (column, row)));
    }
    let mut distinct = BTreeSet::new();
    for turn in 0..8 {
        // Four quarter turns, a flip, and four more.
        for (column, row) in &mut squares {
            (*column, *row) = (if turn == 4 { *row } else { 4 - *row }, *column);
        }
        distinct.insert(normalized(&squares).1);
    }
    distinct
        .into_iter()
        .map(move |squares| Orientation { piece, squares })
}

/// The lower left of the squares' bounding box, and the squares as seen from there.
fn normalized(squares: &[Square]) -> (Square, Vec<Square>) {
    let left = squares.iter().map(|square| square.0).min().unwrap_or(0);
    let bottom = squares.iter().map(|square| square.1).min().unwrap_or(0);
    let mut moved: Vec<_> = squares.iter().map(|s| (s.0 - left, s.1 - bottom)).collect();
    moved.sort_by_key(|&(column, row)| (row, column));
    ((left, bottom), moved)
}

/// A set of cells. The cell in column c and row r is bit c of `rows[r]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mask {
    pub rows: [u32; LARGEST_SIZE],
}

impl Mask {
    fn by_row(bits: impl Fn(usize) -> u32) -> Mask {
        Mask {
            rows: from_fn(bits),
        }
    }

    pub fn add(&mut self, (column, row): Square) {
        self.rows[row] |= 1 << column;
    }

    pub fn has(&self, (column, row): Square) -> bool {
        self.rows[row] >> column & 1 == 1
    }

    pub fn count(&self) -> u32 {
        self.rows.iter().map(|bits| bits.count_ones()).sum()
    }

    pub fn is_empty(&self) -> bool {
        *self == Mask::default()
    }

    pub fn without(self, other: Mask) -> Mask {
        Mask::by_row(|row| self.rows[row] & !other.rows[row])
    }

    /// The cells that share a side with one of these. They may lie past the board's edge.
    pub fn edges(self) -> Mask {
        self.beside() | self.above_or_below()
    }

    /// The cells diagonal to one of these. They may lie past the board's edge.
    pub fn corners(self) -> Mask {
        self.beside().above_or_below()
    }

    fn beside(self) -> Mask {
        Mask::by_row(|row| self.rows[row] << 1 | self.rows[row] >> 1)
    }

    fn above_or_below(self) -> Mask {
        let mut padded = [0; LARGEST_SIZE + 2];
        padded[1..=LARGEST_SIZE].copy_from_slice(&self.rows);
        Mask::by_row(|row| padded[row] | padded[row + 2])
    }
}

impl BitOr for Mask {
    type Output = Mask;

    fn bitor(self, other: Mask) -> Mask {
        Mask::by_row(|row| self.rows[row] | other.rows[row])
    }
}

impl BitAnd for Mask {
    type Output = Mask;

    fn bitand(self, other: Mask) -> Mask {
        Mask::by_row(|row| self.rows[row] & other.rows[row])
    }
}

/// An orientation, with the lower left of its bounding box on the cell `at`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub orientation: &'static Orientation,
    pub at: Square,
}

impl Move {
    /// Read a move as the harness writes it, such as "a19,a20".
    pub fn parse(text: &str) -> Result<Move, String> {
        let cell = |name: &str| {
            let column = usize::from(name.bytes().next()?.checked_sub(b'a')?);
            let row = name.get(1..)?.parse::<usize>().ok()?.checked_sub(1)?;
            (column.max(row) < LARGEST_SIZE).then_some((column, row))
        };
        let cells: Option<Vec<_>> = text.split(',').map(cell).collect();
        let (at, squares) = normalized(&cells.unwrap_or_default());
        match orientations().iter().find(|each| each.squares == squares) {
            Some(orientation) => Ok(Move { orientation, at }),
            None => Err(format!("{text} is no piece")),
        }
    }

    pub fn piece(&self) -> usize {
        self.orientation.piece
    }

    pub fn cells(&self) -> impl Iterator<Item = Square> + '_ {
        let squares = self.orientation.squares.iter();
        squares.map(|(right, up)| (self.at.0 + right, self.at.1 + up))
    }

    pub fn mask(&self) -> Mask {
        let mut mask = Mask::default();
        self.cells().for_each(|cell| mask.add(cell));
        mask
    }

    /// The action to send.
    pub fn text(&self) -> String {
        let name = |(column, row): Square| format!("{}{}", (b'a' + column as u8) as char, row + 1);
        self.cells().map(name).collect::<Vec<_>>().join(",")
    }
}

/// A position. Its arrays are by color. Read its fields, but change it only through `apply`.
/// There is no undo: `clone` it before you try a move.
#[derive(Clone, Debug)]
pub struct BlokusState {
    pub players: usize,
    pub size: usize,
    pub colors: usize,
    /// The one to move.
    pub color: usize,
    /// A bit for each unplaced piece.
    pub remaining: [u32; 4],
    pub points: [i64; 4],
    pub out: [bool; 4],
    pub covered: [Mask; 4],
    has_bonuses: bool,
    free: [Mask; 4],
    corners: [Mask; 4],
}

impl BlokusState {
    /// The empty board. `options` are those of the `start` message.
    pub fn new(players: usize, options: &Json) -> Self {
        let (size, starts): (usize, &[Square]) = match options["variant"].text() {
            "duo" => (14, &[(4, 9), (9, 4)]),
            _ => (20, &[(0, 19), (19, 19), (19, 0), (0, 0)]),
        };
        let mut corners = [Mask::default(); 4];
        for (color, &start) in starts.iter().enumerate() {
            corners[color].add(start);
        }
        BlokusState {
            players,
            size,
            colors: starts.len(),
            color: 0,
            remaining: [(1 << PIECES.len()) - 1; 4],
            points: [0; 4],
            out: [false; 4],
            covered: [Mask::default(); 4],
            has_bonuses: options["scoring"].text() == "advanced",
            free: [Mask::by_row(|row| if row < size { (1 << size) - 1 } else { 0 }); 4],
            corners,
        }
    }

    /// The position that the `view` of an `act` message shows, with that color to move.
    pub fn from_view(players: usize, options: &Json, view: &Json, color: usize) -> Self {
        let mut state = BlokusState::new(players, options);
        state.color = color;
        for each in 0..state.colors {
            let mut cells = Mask::default();
            for (row, line) in view["board"].items().iter().enumerate() {
                for (column, _) in line.text().match_indices(&each.to_string()) {
                    cells.add((column, row));
                }
            }
            state.cover(each, cells);
            state.points[each] = view["points"].items()[each].integer();
            state.out[each] = view["out"].items()[each] == Json::Bool(true);
            let names = view["remaining"].items()[each].items();
            let unplaced = (0..PIECES.len()).filter(|&p| names.contains(&PIECES[p].0.into()));
            state.remaining[each] = unplaced.map(|piece| 1 << piece).sum();
        }
        state
    }

    /// The seat that owes a move, or `None` when the match is over.
    pub fn to_act(&self) -> Option<usize> {
        (!self.out[self.color]).then(|| self.seat_of(self.color))
    }

    /// The seat that the color scores for. With three players, green scores for nobody.
    pub fn owner(&self, color: usize) -> Option<usize> {
        (self.players != 3 || color != 3).then_some(color % self.players)
    }

    /// The seat that places the color's next piece.
    pub fn seat_of(&self, color: usize) -> usize {
        let placed = PIECES.len() - self.remaining[color].count_ones() as usize;
        self.owner(color).unwrap_or(placed % 3)
    }

    /// The cells that the color may cover: empty, and not beside its own pieces.
    pub fn free_cells(&self, color: usize) -> Mask {
        self.free[color]
    }

    /// The free cells of which the color's next piece must cover one.
    pub fn open_corners(&self, color: usize) -> Mask {
        self.corners[color] & self.free[color]
    }

    /// The moves that the color would have if it were its turn, in the harness's order.
    pub fn moves(&self, color: usize) -> Vec<Move> {
        let mut found = Vec::new();
        for (orientation, places) in self.fits(color) {
            for (row, mut bits) in places.rows.into_iter().enumerate().rev() {
                while bits != 0 {
                    let column = 31 - bits.leading_zeros();
                    bits ^= 1 << column;
                    let at = (column as usize, row);
                    found.push(Move { orientation, at });
                }
            }
        }
        found
    }

    pub fn legal(&self) -> Vec<Move> {
        self.moves(self.color)
    }

    /// Play a move. An illegal one is an error, and changes nothing.
    pub fn apply(&mut self, placed: Move) -> Result<(), String> {
        let (color, cells) = (self.color, placed.mask());
        let fits = cells.without(self.free[color]).is_empty();
        let touches = !(cells & self.corners[color]).is_empty();
        if !(fits && touches && self.has_piece(color, placed.piece())) {
            return Err(format!("{} is illegal", placed.text()));
        }
        let squares = placed.orientation.squares.len() as i64;
        self.cover(color, cells);
        self.remaining[color] ^= 1 << placed.piece();
        self.points[color] += squares;
        if self.has_bonuses && self.remaining[color] == 0 {
            self.points[color] += if squares == 1 { 20 } else { 15 };
        }
        for step in 1..=self.colors {
            let next = (color + step) % self.colors;
            if !self.out[next] && self.fits(next).any(|(_, places)| !places.is_empty()) {
                self.color = next;
                break;
            }
            self.out[next] = true;
        }
        Ok(())
    }

    /// By seat.
    pub fn scores(&self) -> Vec<i64> {
        let mut totals = vec![0; self.players];
        for color in 0..self.colors {
            if let Some(seat) = self.owner(color) {
                totals[seat] += self.points[color];
            }
        }
        totals
    }

    /// A hash for a transposition table, equal for equal positions however they came about.
    pub fn key(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.to_act().map(|_| self.color), self.covered, self.points).hash(&mut hasher);
        hasher.finish()
    }

    pub fn has_piece(&self, color: usize, piece: usize) -> bool {
        self.remaining[color] >> piece & 1 == 1
    }

    fn cover(&mut self, color: usize, cells: Mask) {
        self.covered[color] = self.covered[color] | cells;
        for free in &mut self.free[..self.colors] {
            *free = free.without(cells);
        }
        self.free[color] = self.free[color].without(cells.edges());
        self.corners[color] = self.corners[color] | cells.corners();
    }

    /// Each orientation of the color's pieces, with where it lies on free cells and covers a
    /// corner. Shifts try a whole row at once.
    fn fits(&self, color: usize) -> impl Iterator<Item = (&'static Orientation, Mask)> + '_ {
        let padded = |mask: Mask| -> [u32; LARGEST_SIZE + 4] {
            from_fn(|row| mask.rows.get(row).copied().unwrap_or(0))
        };
        let (free, open) = (padded(self.free[color]), padded(self.open_corners(color)));
        let unplaced = move |each: &&Orientation| self.has_piece(color, each.piece);
        orientations().iter().filter(unplaced).map(move |each| {
            let (mut inside, mut touching) = (Mask::by_row(|_| !0), Mask::default());
            for &(right, up) in &each.squares {
                let (free, open) = (&free[up..][..LARGEST_SIZE], &open[up..][..LARGEST_SIZE]);
                inside = inside & Mask::by_row(|row| free[row] >> right);
                touching = touching | Mask::by_row(|row| open[row] >> right);
            }
            (each, inside & touching)
        })
    }
}
