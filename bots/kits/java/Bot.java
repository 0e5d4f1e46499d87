import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * A bot for both games: edit playBlokus and playModernArt. protocol.md describes the messages.
 * Each instance holds one seat in one match.
 */
public final class Bot {
    private final Json start;
    private final Random random;
    private String note; // Shown beside the action in replays.

    private Bot(Json start) {
        this.start = start;
        this.random = new Random(start.get("seed").integer());
    }

    /** Any of the largest pieces that fit. A move is its cells, such as "a19,a20". */
    private String playBlokus(Json act) {
        List<String> legal = act.get("legal").items().stream().map(Json::text).toList();
        int most = legal.get(legal.size() - 1).split(",").length; // The smallest come first.
        List<String> largest = legal.stream().filter(m -> m.split(",").length == most).toList();
        note = "one of " + largest.size() + " largest moves";
        return pick(largest);
    }

    /** Sell any card, and pay up to a share of what a lot fetches if its artist comes second. */
    private Object playModernArt(Json act) {
        String phase = act.get("turn").get("phase").text();
        if (phase.equals("offer") || phase.equals("second_card")) {
            List<Json> legal = act.get("legal").items();
            return pick(legal.stream().filter(a -> a.get("type").text().equals("offer")).toList());
        }
        Json view = act.get("view");
        Json lot = view.get("lot");
        List<Json> cards = lot.get("cards").items();
        int each = start.get("facts").get("tile_values").items().get(1).integer();
        for (Json tile : view.get("tiles").get(cards.get(0).get("artist").text()).items()) {
            each += tile.integer();
        }
        Json params = start.get("params");
        double share = params.isNull() ? 0.5 : params.get("share").number();
        int limit = Math.min((int) (each * cards.size() * share), view.get("money").integer());
        int highBid = lot.get("high_bid").integer();
        note = "would pay " + limit;
        return switch (phase) {
            case "set_price" -> Map.of("type", "price", "amount", limit);
            case "fixed_price" ->
                    Map.of("type", lot.get("price").integer() <= limit ? "buy" : "pass");
            default -> highBid >= limit
                    ? Map.of("type", "pass")
                    : Map.of("type", "bid", "amount", phase.equals("open") ? highBid + 1 : limit);
        };
    }

    private <T> T pick(List<T> items) {
        return items.get(random.nextInt(items.size()));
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
                bot = new Bot(message);
                reply.put("reuse", true);
            } else if (type.equals("act")) {
                bot.note = null;
                boolean blokus = bot.start.get("game").text().equals("blokus");
                reply.put("action", blokus ? bot.playBlokus(message) : bot.playModernArt(message));
                if (bot.note != null) reply.put("note", bot.note);
            }
            if (!message.get("id").isNull()) replies.println(Json.write(reply));
        }
    }
}
