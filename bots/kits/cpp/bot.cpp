// A bot for both games: edit play_blokus and play_modern_art. protocol.md describes the messages.
// std::cout is for replies; std::cerr goes to the match's log.
#include <algorithm>
#include <iostream>
#include <optional>
#include <random>

#include "json.hpp"

// One seat in one match.
struct Bot {
    Json start;
    std::mt19937 random;
    std::string note;  // Shown beside the action in replays.

    explicit Bot(const Json& message) : start(message), random(message["seed"].integer()) {}

    // Any of the largest pieces that fit. A move is its cells, such as "a19,a20".
    Json play_blokus(const Json& act) {
        auto commas = [](const Json& move) {
            return std::count(move.text().begin(), move.text().end(), ',');
        };
        const Json::Array& legal = act["legal"].items();  // The smallest come first.
        Json::Array largest;
        for (const Json& move : legal)
            if (commas(move) == commas(legal.back())) largest.push_back(move);
        note = "one of " + std::to_string(largest.size()) + " largest moves";
        return pick(largest);
    }

    // Sell any card, and pay up to a share of what a lot fetches if its artist comes second.
    Json play_modern_art(const Json& act) {
        const std::string& phase = act["turn"]["phase"].text();
        if (phase == "offer" || phase == "second_card") {
            Json::Array offers;
            for (const Json& action : act["legal"].items())
                if (action["type"].text() == "offer") offers.push_back(action);
            return pick(offers);
        }
        const Json& view = act["view"];
        const Json& lot = view["lot"];
        const Json::Array& cards = lot["cards"].items();
        int each = start["facts"]["tile_values"].items()[1].integer();
        for (const Json& tile : view["tiles"][cards[0]["artist"].text()].items())
            each += tile.integer();
        double share = start["params"].is_null() ? 0.5 : start["params"]["share"].number();
        int limit = std::min<int>(each * cards.size() * share, view["money"].integer());
        int high_bid = lot["high_bid"].integer();
        note = "would pay " + std::to_string(limit);
        if (phase == "set_price") return Json::Object{{"type", "price"}, {"amount", limit}};
        if (phase == "fixed_price")
            return Json::Object{{"type", lot["price"].integer() <= limit ? "buy" : "pass"}};
        if (high_bid >= limit) return Json::Object{{"type", "pass"}};
        return Json::Object{{"type", "bid"}, {"amount", phase == "open" ? high_bid + 1 : limit}};
    }

    Json pick(const Json::Array& items) { return items[random() % items.size()]; }
};

int main() {
    std::ios::sync_with_stdio(false);
    std::optional<Bot> bot;
    for (std::string line; std::getline(std::cin, line);) {
        const Json message = Json::parse(line);
        Json::Object reply{{"id", message["id"]}};
        if (message["type"].text() == "start") {
            bot.emplace(message);
            reply["reuse"] = true;
        } else if (message["type"].text() == "act") {
            bot->note.clear();
            bool blokus = bot->start["game"].text() == "blokus";
            reply["action"] = blokus ? bot->play_blokus(message) : bot->play_modern_art(message);
            if (!bot->note.empty()) reply["note"] = bot->note;
        }
        if (!message["id"].is_null()) std::cout << Json(reply).dump() << std::endl;
    }
}
