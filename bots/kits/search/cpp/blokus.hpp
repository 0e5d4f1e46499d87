// The rules of Blokus, for every variant. The names are those of the Python SDK.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "json.hpp"

namespace blokus {

constexpr int LARGEST_SIZE = 20;

struct Piece {
    std::string name;
    std::string drawing;  // Row by row.
};

// Smallest first. Elsewhere, a piece is its index here.
inline const std::array<Piece, 21> PIECES{{
    {"I1", "#"},           {"I2", "##"},          {"I3", "###"},         {"V3", "##/#."},
    {"I4", "####"},        {"L4", "###/#.."},     {"O4", "##/##"},       {"T4", "###/.#."},
    {"Z4", "##./.##"},     {"F5", ".#./##./.##"}, {"I5", "#####"},       {"L5", "####/#..."},
    {"N5", "###./..##"},   {"P5", "###/##."},     {"T5", "###/.#./.#."}, {"U5", "###/#.#"},
    {"V5", "###/#../#.."}, {"W5", "##./.##/..#"}, {"X5", ".#./###/.#."}, {"Y5", "####/.#.."},
    {"Z5", "##./.#./.##"},
}};

using Squares = std::vector<std::pair<int, int>>;  // Each is a column and a row, from 0 at a1.

// The lower left of the squares' bounding box.
inline std::pair<int, int> lower_left(const Squares& squares) {
    int left = LARGEST_SIZE, bottom = LARGEST_SIZE;
    for (auto [column, row] : squares) {
        left = std::min(left, column);
        bottom = std::min(bottom, row);
    }
    return {left, bottom};
}

// Move the squares against both axes, and sort them by row, then column.
inline Squares normalized(Squares squares) {
    std::sort(squares.begin(), squares.end(), [](auto a, auto b) {
        return std::pair(a.second, a.first) < std::pair(b.second, b.first);
    });
    auto [left, bottom] = lower_left(squares);
    for (auto& square : squares) square = {square.first - left, square.second - bottom};
    return squares;
}

// One way to turn or flip a piece.
struct Orientation {
    int piece;
    Squares squares;
};

inline const std::vector<Orientation> ORIENTATIONS = [] {
    std::vector<Orientation> all;
    for (int piece = 0; piece < int(PIECES.size()); ++piece) {
        Squares squares;
        std::istringstream drawing(PIECES[piece].drawing);
        std::string line;
        for (int row = 0; std::getline(drawing, line, '/'); ++row)
            for (int column = 0; column < int(line.size()); ++column)
                if (line[column] == '#') squares.emplace_back(column, row);
        std::set<Squares> distinct;
        for (int turn = 0; turn < 8; ++turn) {  // Four quarter turns, a flip, and four more.
            for (auto& square : squares)
                square = {turn == 4 ? square.second : -square.second, square.first};
            distinct.insert(normalized(squares));
        }
        for (const Squares& each : distinct) all.push_back({piece, each});
    }
    return all;
}();

// A set of cells. The cell in column c and row r is bit c of rows[r].
struct Mask {
    std::array<std::uint32_t, LARGEST_SIZE> rows{};

    void add(int column, int row) { rows[row] |= 1u << column; }
    bool has(int column, int row) const { return rows[row] >> column & 1; }

    int count() const {
        // Adds up bits in pairs, fours and bytes, which the compiler does for several rows at once.
        std::uint32_t total = 0;
        for (std::uint32_t bits : rows) {
            bits -= bits >> 1 & 0x55555555;
            bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
            total += (bits + (bits >> 4)) & 0x0F0F0F0F;
        }
        return (total & 0xFF) + (total >> 8 & 0xFF) + (total >> 16);
    }

    friend Mask operator|(Mask a, const Mask& b) {
        for (int row = 0; row < LARGEST_SIZE; ++row) a.rows[row] |= b.rows[row];
        return a;
    }

    friend Mask operator&(Mask a, const Mask& b) {
        for (int row = 0; row < LARGEST_SIZE; ++row) a.rows[row] &= b.rows[row];
        return a;
    }

    Mask without(const Mask& other) const {
        Mask rest;
        for (int row = 0; row < LARGEST_SIZE; ++row) rest.rows[row] = rows[row] & ~other.rows[row];
        return rest;
    }

    // The cells that share a side with one of these. They may lie past the board's edge.
    Mask edges() const { return beside() | above_or_below(); }

    // The cells diagonal to one of these. They may lie past the board's edge.
    Mask corners() const { return beside().above_or_below(); }

private:
    Mask beside() const {
        Mask moved = *this;
        for (auto& bits : moved.rows) bits = (bits << 1 | bits >> 1) & ((1u << LARGEST_SIZE) - 1);
        return moved;
    }

    Mask above_or_below() const {
        Mask moved;
        for (int row = 1; row < LARGEST_SIZE; ++row) moved.rows[row] = rows[row - 1];
        for (int row = 1; row < LARGEST_SIZE; ++row) moved.rows[row - 1] |= rows[row];
        return moved;
    }
};

// An orientation, with the lower left of its bounding box on this cell.
struct Move {
    const Orientation* orientation;
    int column, row;

    // Read a move as the harness writes it, such as "a19,a20", or throw std::invalid_argument.
    static Move parse(const std::string& text) {
        Squares cells;
        std::istringstream names(text);
        for (std::string name; std::getline(names, name, ',');) {
            int column = name[0] - 'a', row = name.empty() ? -1 : std::atoi(&name[1]) - 1;
            if (std::min(column, row) < 0 || std::max(column, row) >= LARGEST_SIZE)
                throw std::invalid_argument(name + " is no cell");
            cells.emplace_back(column, row);
        }
        const Squares shape = normalized(cells);
        for (const Orientation& orientation : ORIENTATIONS) {
            if (orientation.squares != shape) continue;
            auto [left, bottom] = lower_left(cells);
            return {&orientation, left, bottom};
        }
        throw std::invalid_argument(text + " is no piece");
    }

    int piece() const { return orientation->piece; }
    int size() const { return int(orientation->squares.size()); }

    Mask mask() const {
        Mask cells;
        for (auto [right, up] : orientation->squares) cells.add(column + right, row + up);
        return cells;
    }

    // The action to send.
    std::string text() const {
        std::string names;
        for (auto [right, up] : orientation->squares)
            names += std::string{',', char('a' + column + right)} + std::to_string(row + up + 1);
        return names.substr(1);
    }
};

// A position. Its arrays are by color. Read its fields, but change it only through `apply`.
// There is no undo: copy it as any other value before you try a move.
class BlokusState {
public:
    int players, size, colors;
    int color = 0;  // The one to move.
    std::array<std::bitset<21>, 4> remaining;  // A bit for each unplaced piece.
    std::array<int, 4> points{};
    std::array<bool, 4> out{};
    std::array<Mask, 4> covered;

    // The empty board. `options` are those of the `start` message.
    BlokusState(int players, const Json& options) : players(players) {
        bool duo = options["variant"].text() == "duo";
        has_bonuses = options["scoring"].text() == "advanced";
        size = duo ? 14 : 20;
        colors = duo ? 2 : 4;
        const Squares starts =
            duo ? Squares{{4, 9}, {9, 4}} : Squares{{0, 19}, {19, 19}, {19, 0}, {0, 0}};
        for (int each = 0; each < colors; ++each) {
            remaining[each].set();
            std::fill_n(free[each].rows.begin(), size, (1u << size) - 1);
            corners[each].add(starts[each].first, starts[each].second);
        }
    }

    // The position that the `view` of an `act` message shows, with that color to move.
    static BlokusState from_view(int players, const Json& options, const Json& view, int color) {
        BlokusState state(players, options);
        state.color = color;
        for (int each = 0; each < state.colors; ++each) {
            Mask cells;
            for (int row = 0; row < state.size; ++row)
                for (int column = 0; column < state.size; ++column)
                    if (view["board"].items()[row].text()[column] == '0' + each)
                        cells.add(column, row);
            state.cover(each, cells);
            state.points[each] = view["points"].items()[each].integer();
            state.out[each] = view["out"].items()[each].flag();
            state.remaining[each].reset();
            for (const Json& name : view["remaining"].items()[each].items())
                for (std::size_t piece = 0; piece < PIECES.size(); ++piece)
                    if (PIECES[piece].name == name.text()) state.remaining[each].set(piece);
        }
        return state;
    }

    // The seat that owes a move, or none when the match is over.
    std::optional<int> to_act() const {
        return out[color] ? std::nullopt : std::optional(seat_of(color));
    }

    // The seat that the color scores for. With three players, green scores for nobody.
    std::optional<int> owner(int color) const {
        return players == 3 && color == 3 ? std::nullopt : std::optional(color % players);
    }

    // The seat that places the color's next piece.
    int seat_of(int color) const {
        return owner(color) ? *owner(color) : int(PIECES.size() - remaining[color].count()) % 3;
    }

    // The cells that the color may cover: empty, and not beside its own pieces.
    const Mask& free_cells(int color) const { return free[color]; }

    // The free cells of which the color's next piece must cover one.
    Mask open_corners(int color) const { return corners[color] & free[color]; }

    // The moves that the color would have if it were its turn, in the harness's order.
    std::vector<Move> moves(int color) const {
        std::vector<Move> found;
        const Mask open = open_corners(color);
        for (const Orientation& orientation : ORIENTATIONS) {
            if (!remaining[color][orientation.piece]) continue;
            const Mask places = fits(orientation, free[color], open);
            for (int row = size - 1; row >= 0; --row) {
                for (std::uint32_t bits = places.rows[row]; bits;) {
                    int column = 31 - __builtin_clz(bits);
                    bits ^= 1u << column;
                    found.push_back({&orientation, column, row});
                }
            }
        }
        return found;
    }

    std::vector<Move> legal() const { return moves(color); }

    // Play a move. An illegal one throws std::invalid_argument, and changes nothing.
    void apply(const Move& move) {
        const Mask cells = move.mask();
        if (!remaining[color][move.piece()] || cells.without(free[color]).count() ||
            !(cells & corners[color]).count())
            throw std::invalid_argument(move.text() + " is illegal");
        cover(color, cells);
        remaining[color].reset(move.piece());
        points[color] += move.size();
        if (has_bonuses && remaining[color].none()) points[color] += move.size() == 1 ? 20 : 15;
        for (int step = 1; step <= colors; ++step) {
            int next = (color + step) % colors;
            out[next] = out[next] || !can_move(next);
            if (!out[next]) {
                color = next;
                return;
            }
        }
    }

    // By seat.
    std::vector<int> scores() const {
        std::vector<int> totals(players);
        for (int each = 0; each < colors; ++each)
            if (owner(each)) totals[*owner(each)] += points[each];
        return totals;
    }

    // A hash for a transposition table, equal for equal positions however they came about.
    std::uint64_t key() const {
        std::uint64_t hash = to_act() ? color + 1 : 0;
        auto mix = [&hash](std::uint64_t value) {
            hash = (hash ^ hash >> 29) * 0x9E3779B97F4A7C15 + value;
        };
        for (int each = 0; each < colors; ++each) {
            for (std::uint32_t bits : covered[each].rows) mix(bits);
            mix(points[each]);
        }
        mix(0);
        return hash;
    }

private:
    bool has_bonuses;
    std::array<Mask, 4> free, corners;

    void cover(int mover, const Mask& cells) {
        covered[mover] = covered[mover] | cells;
        for (int each = 0; each < colors; ++each) free[each] = free[each].without(cells);
        free[mover] = free[mover].without(cells.edges());
        corners[mover] = corners[mover] | cells.corners();
    }

    // Where an orientation lies on free cells and covers a corner. Shifts try a whole row at once.
    Mask fits(const Orientation& orientation, const Mask& allowed, const Mask& open) const {
        const int rows = size - orientation.squares.back().second;
        Mask inside, touching;
        std::fill_n(inside.rows.begin(), rows, ~0u);
        for (auto [right, up] : orientation.squares) {
            for (int row = 0; row < rows; ++row) {
                inside.rows[row] &= allowed.rows[row + up] >> right;
                touching.rows[row] |= open.rows[row + up] >> right;
            }
        }
        return inside & touching;
    }

    bool can_move(int mover) const {
        const Mask open = open_corners(mover);
        return std::any_of(ORIENTATIONS.begin(), ORIENTATIONS.end(), [&](const Orientation& each) {
            return remaining[mover][each.piece] && fits(each, free[mover], open).count();
        });
    }
};

}  // namespace blokus
