import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Takes the searching bot's place, and lets test_kit_rules.py drive the rules beside it. */
public final class Bot {
    private static BlokusState board;

    private static long perft(BlokusState state, int depth) {
        if (depth == 1) return state.legal().size();
        long total = 0;
        for (BlokusState.Move move : state.legal()) {
            BlokusState next = state.copy();
            next.apply(move);
            total += perft(next, depth - 1);
        }
        return total;
    }

    private static Object answer(Json request) {
        String type = request.get("type").text();
        Json players = request.get("players");
        Json options = request.get("options");
        if (type.equals("perft")) return perft(board, request.get("depth").integer());
        if (type.equals("board")) board = new BlokusState(players.integer(), options);
        if (type.equals("view")) {
            int color = request.get("color").integer();
            board = BlokusState.fromView(players.integer(), options, request.get("view"), color);
        }
        if (type.equals("move")) {
            BlokusState.Move move = BlokusState.Move.parse(request.get("action").text());
            board.copy().apply(move); // This must leave the original as it is.
            board.apply(move);
        }
        List<Object> colors = new ArrayList<>();
        for (int color = 0; color < board.colors; color++) {
            int free = board.freeCells(color).count();
            int corners = board.openCorners(color).count();
            colors.add(List.of(board.points[color], board.out[color], free, corners));
        }
        Map<String, Object> report = new HashMap<>();
        report.put("seat", board.toAct().isPresent() ? board.toAct().getAsInt() : null);
        report.put("color", board.color);
        report.put("legal", board.legal().stream().map(BlokusState.Move::text).toList());
        report.put("colors", colors);
        report.put("scores", Arrays.stream(board.scores()).boxed().toList());
        report.put("key", Long.toString(board.key()));
        return report;
    }

    public static void main(String[] args) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = input.readLine()) != null; ) {
            try {
                System.out.println(Json.write(answer(Json.parse(line))));
            } catch (IllegalArgumentException refused) {
                System.out.println("null");
            }
        }
    }
}
