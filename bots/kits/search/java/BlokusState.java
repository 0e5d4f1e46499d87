import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.StringJoiner;
import java.util.TreeMap;

/**
 * The rules of Blokus, for every variant. The names are those of the Python SDK.
 *
 * <p>An instance is a position, whose arrays are by color. Read its fields, but change it only
 * through {@link #apply}. There is no undo: {@link #copy} it before you try a move.
 */
final class BlokusState {
    /** Each piece's name, and its drawing row by row. */
    private static final String[] DRAWINGS = """
            I1:#  I2:##  I3:###  V3:##/#.  I4:####  L4:###/#..  O4:##/##  T4:###/.#.  Z4:##./.##
            F5:.#./##./.##  I5:#####  L5:####/#...  N5:###./..##  P5:###/##.  T5:###/.#./.#.
            U5:###/#.#  V5:###/#../#..  W5:##./.##/..#  X5:.#./###/.#.  Y5:####/.#..  Z5:##./.#./.##
            """.split("\\s+");

    /** The pieces' names, smallest first. Elsewhere, a piece is its index here. */
    static final List<String> PIECES = Arrays.stream(DRAWINGS).map(d -> d.split(":")[0]).toList();

    /** A column and a row, from 0 at a1. */
    record Square(int column, int row) {
        static Square named(String cell) {
            return new Square(cell.charAt(0) - 'a', Integer.parseInt(cell.substring(1)) - 1);
        }
    }

    /** One way to turn or flip a piece. Its squares touch both axes, and go by row, then column. */
    record Orientation(int piece, Square[] squares) {}

    static final List<Orientation> ORIENTATIONS = orientations();

    /** An orientation, with the lower left of its bounding box on this cell. */
    record Move(Orientation orientation, int column, int row) {
        /** Read a move as the harness writes it, such as "a19,a20". */
        static Move parse(String text) {
            if (!text.matches("[a-t][1-9]\\d?(,[a-t][1-9]\\d?){0,4}")) {
                throw new IllegalArgumentException(text + " is no list of cells");
            }
            List<Square> cells = Arrays.stream(text.split(",")).map(Square::named).toList();
            Square at = lowerLeft(cells);
            Square[] squares = normalized(cells);
            for (Orientation each : ORIENTATIONS) {
                if (Arrays.equals(each.squares, squares)) return new Move(each, at.column, at.row);
            }
            throw new IllegalArgumentException(text + " is no piece");
        }

        int piece() {
            return orientation.piece;
        }

        /** The action to send. */
        String text() {
            StringJoiner names = new StringJoiner(",");
            for (Square square : orientation.squares) {
                names.add((char) ('a' + column + square.column) + "" + (row + square.row + 1));
            }
            return names.toString();
        }
    }

    /** A set of cells, which never changes. The cell in column c and row r is bit c of rows[r]. */
    record Mask(int[] rows) {
        boolean has(int column, int row) {
            return row < rows.length && (rows[row] >> column & 1) == 1;
        }

        int count() {
            int total = 0;
            for (int bits : rows) total += Integer.bitCount(bits);
            return total;
        }

        Mask or(Mask other) {
            int[] result = rows.clone();
            for (int row = 0; row < rows.length; row++) result[row] |= other.rows[row];
            return new Mask(result);
        }

        Mask and(Mask other) {
            int[] result = rows.clone();
            for (int row = 0; row < rows.length; row++) result[row] &= other.rows[row];
            return new Mask(result);
        }

        Mask without(Mask other) {
            int[] result = rows.clone();
            for (int row = 0; row < rows.length; row++) result[row] &= ~other.rows[row];
            return new Mask(result);
        }

        /** The cells that share a side with one of these. They may lie past the board's edge. */
        Mask edges() {
            int[] result = new int[rows.length];
            for (int row = 0; row < rows.length; row++) {
                result[row] = beside(rows[row]) | aboveOrBelow(row);
            }
            return new Mask(result);
        }

        /** The cells diagonal to one of these. They may lie past the board's edge. */
        Mask corners() {
            int[] result = new int[rows.length];
            for (int row = 0; row < rows.length; row++) result[row] = beside(aboveOrBelow(row));
            return new Mask(result);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Mask mask && Arrays.equals(rows, mask.rows);
        }

        @Override
        public int hashCode() {
            return Arrays.hashCode(rows);
        }

        private static int beside(int bits) {
            return bits << 1 | bits >> 1;
        }

        private int aboveOrBelow(int row) {
            return (row > 0 ? rows[row - 1] : 0) | (row + 1 < rows.length ? rows[row + 1] : 0);
        }
    }

    final int players;
    final int size;
    final int colors;
    int color; // The one to move.
    final int[] remaining; // A bit for each unplaced piece.
    final int[] points;
    final boolean[] out;
    final Mask[] covered;
    private final boolean hasBonuses;
    private final Mask[] free;
    private final Mask[] corners;

    /** The empty board. The options are those of the `start` message. */
    BlokusState(int players, Json options) {
        boolean duo = options.get("variant").text().equals("duo");
        List<String> starts = duo ? List.of("e10", "j5") : List.of("a20", "t20", "t1", "a1");
        this.players = players;
        size = duo ? 14 : 20;
        colors = starts.size();
        hasBonuses = options.get("scoring").text().equals("advanced");
        remaining = new int[colors];
        points = new int[colors];
        out = new boolean[colors];
        covered = new Mask[colors];
        free = new Mask[colors];
        corners = starts.stream().map(start -> mask(Move.parse(start))).toArray(Mask[]::new);
        int[] everywhere = new int[size];
        Arrays.fill(everywhere, (1 << size) - 1);
        Arrays.fill(free, new Mask(everywhere));
        Arrays.fill(covered, new Mask(new int[size]));
        Arrays.fill(remaining, (1 << PIECES.size()) - 1);
    }

    private BlokusState(BlokusState other) {
        players = other.players;
        size = other.size;
        colors = other.colors;
        color = other.color;
        hasBonuses = other.hasBonuses;
        remaining = other.remaining.clone();
        points = other.points.clone();
        out = other.out.clone();
        covered = other.covered.clone();
        free = other.free.clone();
        corners = other.corners.clone();
    }

    /** The position that the `view` of an `act` message shows, with that color to move. */
    static BlokusState fromView(int players, Json options, Json view, int color) {
        BlokusState state = new BlokusState(players, options);
        state.color = color;
        List<Json> board = view.get("board").items();
        for (int each = 0; each < state.colors; each++) {
            int[] rows = new int[state.size];
            for (int row = 0; row < state.size; row++) {
                String line = board.get(row).text();
                for (int column = 0; column < state.size; column++) {
                    if (line.charAt(column) == '0' + each) rows[row] |= 1 << column;
                }
            }
            state.cover(each, new Mask(rows));
            state.points[each] = view.get("points").items().get(each).integer();
            state.out[each] = view.get("out").items().get(each).flag();
            state.remaining[each] = 0;
            for (Json name : view.get("remaining").items().get(each).items()) {
                state.remaining[each] |= 1 << PIECES.indexOf(name.text());
            }
        }
        return state;
    }

    BlokusState copy() {
        return new BlokusState(this);
    }

    /** The seat that owes a move, or none when the match is over. */
    OptionalInt toAct() {
        return out[color] ? OptionalInt.empty() : OptionalInt.of(seatOf(color));
    }

    /** The seat that the color scores for. With three players, green scores for nobody. */
    OptionalInt owner(int color) {
        return players == 3 && color == 3 ? OptionalInt.empty() : OptionalInt.of(color % players);
    }

    /** The seat that places the color's next piece. */
    int seatOf(int color) {
        return owner(color).orElse((PIECES.size() - Integer.bitCount(remaining[color])) % 3);
    }

    /** The cells that the color may cover: empty, and not beside its own pieces. */
    Mask freeCells(int color) {
        return free[color];
    }

    /** The free cells of which the color's next piece must cover one. */
    Mask openCorners(int color) {
        return corners[color].and(free[color]);
    }

    /** The moves that the color would have if it were its turn, in the harness's order. */
    List<Move> moves(int color) {
        return moves(color, Integer.MAX_VALUE);
    }

    List<Move> legal() {
        return moves(color);
    }

    /** Play a move. An illegal one throws IllegalArgumentException, and changes nothing. */
    void apply(Move move) {
        if (!allows(move)) throw new IllegalArgumentException(move.text() + " is illegal");
        int squares = move.orientation.squares.length;
        cover(color, mask(move));
        remaining[color] ^= 1 << move.piece();
        points[color] += squares;
        if (hasBonuses && remaining[color] == 0) points[color] += squares == 1 ? 20 : 15;
        for (int step = 1; step <= colors; step++) {
            int next = (color + step) % colors;
            out[next] = out[next] || moves(next, 1).isEmpty();
            if (!out[next]) {
                color = next;
                return;
            }
        }
    }

    /** By seat. */
    int[] scores() {
        int[] totals = new int[players];
        for (int each = 0; each < colors; each++) {
            if (owner(each).isPresent()) totals[owner(each).getAsInt()] += points[each];
        }
        return totals;
    }

    /** A hash for a transposition table, equal for equal positions however they came about. */
    long key() {
        long hash = toAct().isPresent() ? color + 1 : 0;
        for (int each = 0; each < colors; each++) {
            for (int bits : covered[each].rows) hash = mix(hash, bits);
            hash = mix(hash, points[each]);
        }
        return mix(hash, 0);
    }

    boolean hasPiece(int color, int piece) {
        return (remaining[color] >> piece & 1) == 1;
    }

    /** The cells of a move that lies on the board. */
    Mask mask(Move move) {
        int[] rows = new int[size];
        for (Square square : move.orientation.squares) {
            rows[move.row + square.row] |= 1 << move.column + square.column;
        }
        return new Mask(rows);
    }

    private static long mix(long hash, int value) {
        return (hash ^ hash >>> 29) * 0x9E3779B97F4A7C15L + value;
    }

    private boolean allows(Move move) {
        boolean touches = false;
        for (Square square : move.orientation.squares) {
            if (!free[color].has(move.column + square.column, move.row + square.row)) return false;
            touches |= corners[color].has(move.column + square.column, move.row + square.row);
        }
        return touches && hasPiece(color, move.piece());
    }

    private void cover(int mover, Mask cells) {
        covered[mover] = covered[mover].or(cells);
        for (int each = 0; each < colors; each++) free[each] = free[each].without(cells);
        free[mover] = free[mover].without(cells.edges());
        corners[mover] = corners[mover].or(cells.corners());
    }

    private List<Move> moves(int mover, int most) {
        int[] open = openCorners(mover).rows;
        List<Move> found = new ArrayList<>();
        for (Orientation each : ORIENTATIONS) {
            if (!hasPiece(mover, each.piece)) continue;
            for (int row = size - 1 - each.squares[each.squares.length - 1].row; row >= 0; row--) {
                for (int bits = fits(each.squares, row, free[mover].rows, open); bits != 0; ) {
                    int column = 31 - Integer.numberOfLeadingZeros(bits);
                    bits ^= 1 << column;
                    found.add(new Move(each, column, row));
                    if (found.size() == most) return found;
                }
            }
        }
        return found;
    }

    /** The columns at which the squares lie on free cells and cover a corner, as bits. */
    private static int fits(Square[] squares, int row, int[] free, int[] open) {
        int inside = -1;
        int touching = 0;
        for (Square square : squares) {
            inside &= free[row + square.row] >> square.column;
            touching |= open[row + square.row] >> square.column;
        }
        return inside & touching;
    }

    private static List<Orientation> orientations() {
        List<Orientation> all = new ArrayList<>();
        for (int piece = 0; piece < PIECES.size(); piece++) {
            List<Square> squares = new ArrayList<>();
            String[] lines = DRAWINGS[piece].split(":")[1].split("/");
            for (int row = 0; row < lines.length; row++) {
                for (int column = 0; column < lines[row].length(); column++) {
                    if (lines[row].charAt(column) == '#') squares.add(new Square(column, row));
                }
            }
            Map<String, Orientation> distinct = new TreeMap<>();
            for (int turn = 0; turn < 8; turn++) { // Four quarter turns, a flip, and four more.
                int sign = turn == 4 ? 1 : -1;
                squares.replaceAll(square -> new Square(sign * square.row, square.column));
                Square[] turned = normalized(squares);
                distinct.put(Arrays.toString(turned), new Orientation(piece, turned));
            }
            all.addAll(distinct.values());
        }
        return List.copyOf(all);
    }

    private static Square lowerLeft(List<Square> squares) {
        return new Square(
                squares.stream().mapToInt(Square::column).min().orElseThrow(),
                squares.stream().mapToInt(Square::row).min().orElseThrow());
    }

    /** The squares as seen from the lower left of their bounding box, by row, then column. */
    private static Square[] normalized(List<Square> squares) {
        Square at = lowerLeft(squares);
        return squares.stream()
                .map(square -> new Square(square.column - at.column, square.row - at.row))
                .sorted(Comparator.comparingInt(Square::row).thenComparingInt(Square::column))
                .toArray(Square[]::new);
    }
}
