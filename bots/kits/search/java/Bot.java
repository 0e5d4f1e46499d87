import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A Blokus bot that looks ahead. BlokusState.java has the rules. Each instance holds one seat in
 * one match.
 *
 * <p>It searches by alpha-beta, one move deeper each time, over the few moves that look best. It
 * takes all the other seats to be playing against it.
 */
public final class Bot {
    private static final double SHARE_OF_THE_CLOCK = 0.9;

    private final Json start;
    private final int seat;
    private final int width;
    private final double cornerWorth;
    private final double roomWorth;
    private long nodesLeft;
    private long deadline;
    private String note; // Shown beside the action in replays.

    private Bot(Json start) {
        this.start = start;
        seat = start.get("seat").integer();
        width = (int) param("width", 10);
        cornerWorth = param("corner", 0.1);
        roomWorth = param("room", 0.1);
    }

    /** Have the search compiled on the start-up clock, and not during the first move. */
    private void warmUp() {
        var state = new BlokusState(start.get("players").integer(), start.get("options"));
        while (state.toAct().isPresent()) state.apply(choose(state, 15));
    }

    private String act(Json message) {
        int players = start.get("players").integer();
        int color = message.get("turn").get("color").integer();
        var state = BlokusState.fromView(players, start.get("options"), message.get("view"), color);
        return choose(state, message.get("move_ms").number() * SHARE_OF_THE_CLOCK).text();
    }

    private BlokusState.Move choose(BlokusState state, double thinkingMs) {
        deadline = System.nanoTime() + (long) (thinkingMs * 1e6);
        nodesLeft = (long) param("nodes", 10000);
        note = null;
        List<BlokusState.Move> moves = new ArrayList<>(shortlist(state));
        for (int depth = 2; depth <= 20 && !isSpent(); depth++) {
            double best = Double.NEGATIVE_INFINITY;
            for (int index = 0; index < moves.size(); index++) {
                BlokusState next = after(state, moves.get(index));
                double value = search(next, depth - 1, best, Double.POSITIVE_INFINITY);
                if (isSpent()) break; // That value is unfinished.
                if (value <= best) continue;
                best = value;
                moves.add(0, moves.remove(index)); // The best so far stays first.
                note = "depth " + depth + ", value " + Math.round(value * 10) / 10.0;
            }
        }
        return moves.get(0);
    }

    /** Our lead in points, open corners, and the cells within three steps of those. */
    private double evaluate(BlokusState state) {
        nodesLeft--;
        double lead = 0;
        for (int color = 0; color < state.colors; color++) {
            if (state.owner(color).isEmpty()) continue;
            double worth = state.points[color];
            if (!state.out[color]) {
                BlokusState.Mask zone = state.openCorners(color);
                worth += cornerWorth * zone.count();
                for (int step = 0; step < 3; step++) {
                    zone = zone.or(zone.edges()).and(state.freeCells(color));
                    worth += roomWorth * zone.count();
                }
            }
            lead += state.owner(color).getAsInt() == seat ? worth : -worth / (state.players - 1);
        }
        return lead;
    }

    private double search(BlokusState state, int depth, double alpha, double beta) {
        if (depth == 0 || state.toAct().isEmpty()) return evaluate(state);
        boolean isOurs = state.toAct().getAsInt() == seat;
        for (BlokusState.Move move : depth > 1 ? shortlist(state) : largestFirst(state)) {
            double value = search(after(state, move), depth - 1, alpha, beta);
            if (isOurs) alpha = Math.max(alpha, value);
            else beta = Math.min(beta, value);
            if (alpha >= beta || isSpent()) break;
        }
        return isOurs ? alpha : beta;
    }

    /** The moves that look best for the seat to act, the best first. */
    private List<BlokusState.Move> shortlist(BlokusState state) {
        record Valued(BlokusState.Move move, double value) {}
        int sign = state.toAct().getAsInt() == seat ? 1 : -1;
        List<Valued> valued = new ArrayList<>();
        for (BlokusState.Move move : largestFirst(state)) {
            valued.add(new Valued(move, sign * evaluate(after(state, move))));
            if (isSpent()) break;
        }
        valued.sort(Comparator.comparingDouble(Valued::value).reversed());
        return valued.stream().limit(width).map(Valued::move).toList();
    }

    /** Large pieces cut off sooner. */
    private static List<BlokusState.Move> largestFirst(BlokusState state) {
        List<BlokusState.Move> moves = state.legal();
        Collections.reverse(moves);
        return moves;
    }

    private static BlokusState after(BlokusState state, BlokusState.Move move) {
        BlokusState next = state.copy();
        next.apply(move);
        return next;
    }

    private boolean isSpent() {
        return nodesLeft <= 0 || System.nanoTime() - deadline >= 0;
    }

    private double param(String name, double fallback) {
        Json params = start.get("params");
        return params.isNull() || params.get(name).isNull() ? fallback : params.get(name).number();
    }

    public static void main(String[] args) throws IOException {
        PrintStream replies = new PrintStream(System.out, true, "UTF-8");
        System.setOut(System.err); // Whatever you print goes to the match's log.
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        Bot bot = null;
        for (String line; (line = input.readLine()) != null; ) {
            Json message = Json.parse(line);
            String type = message.get("type").text();
            Map<String, Object> reply = new HashMap<>(Map.of("id", message.get("id")));
            if (type.equals("start")) {
                if (bot == null) new Bot(message).warmUp();
                bot = new Bot(message);
                reply.put("reuse", true);
            } else if (type.equals("act")) {
                reply.put("action", bot.act(message));
                if (bot.note != null) reply.put("note", bot.note);
            }
            if (!message.get("id").isNull()) replies.println(Json.write(reply));
        }
    }
}
