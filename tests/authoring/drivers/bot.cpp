// Takes the searching bot's place, and lets test_kit_rules.py drive the rules beside it.
#include <iostream>

#include "blokus.hpp"
#include "modern_art.hpp"

using blokus::BlokusState;
using namespace modern_art;

template <typename Items, typename Convert>
Json list(const Items& items, Convert convert) {
    Json::Array converted;
    for (const auto& item : items) converted.push_back(convert(item));
    return converted;
}

const auto numbers = [](const auto& items) { return list(items, [](int n) { return n; }); };
const auto cards = [](const auto& items) { return list(items, [](Card c) { return c.order(); }); };

Json seat(std::optional<int> asked) { return asked ? Json(*asked) : Json(); }

int perft(const BlokusState& state, int depth) {
    if (depth == 1) return int(state.legal().size());
    int total = 0;
    for (const auto& move : state.legal()) {
        BlokusState next = state;
        next.apply(move);
        total += perft(next, depth - 1);
    }
    return total;
}

Json report(const BlokusState& state) {
    Json::Array colors;
    for (int color = 0; color < state.colors; ++color)
        colors.push_back(Json::Array{state.points[color], state.out[color],
                                     state.free_cells(color).count(),
                                     state.open_corners(color).count()});
    return Json::Object{
        {"seat", seat(state.to_act())},
        {"color", state.color},
        {"legal", list(state.legal(), [](const blokus::Move& move) { return move.text(); })},
        {"colors", colors},
        {"scores", numbers(state.scores())},
        {"key", std::to_string(state.key())},
    };
}

Json report(const ModernArtState& state) {
    return Json::Object{
        {"seat", seat(state.to_act())},
        {"legal", list(state.legal(), [](const Action& action) { return action.to_json(); })},
        {"scores", numbers(state.scores())},
        {"hands", list(state.hands, cards)},
        {"deck", cards(state.deck)},
        {"paintings", list(state.paintings, numbers)},
        {"tiles", list(state.tiles, numbers)},
        {"key", std::to_string(state.key())},
    };
}

Action read_action(const Json& json) {
    Action action{ActionType(index_of(ACTION_TYPES, json["type"]))};
    if (!json["amount"].is_null()) action.amount = json["amount"].integer();
    if (!json["artist"].is_null()) action.card = Card::from_json(json);
    return action;
}

std::optional<BlokusState> board;
std::optional<ModernArtState> table;
std::optional<Tracker> tracker;
std::mt19937 chance;

Json answer(const Json& request) {
    const std::string& type = request["type"].text();
    const Json& options = request["options"];
    if (type == "perft") return perft(*board, request["depth"].integer());
    if (type == "board") return report(board.emplace(request["players"].integer(), options));
    if (type == "view") {
        board = BlokusState::from_view(request["players"].integer(), options, request["view"],
                                       request["color"].integer());
        return report(*board);
    }
    if (type == "move") {
        board->apply(blokus::Move::parse(request["action"].text()));
        return report(*board);
    }
    if (type == "start") {
        tracker.emplace(request);
        return cards(tracker->unseen);
    }
    if (type == "table") {
        table.emplace(request["players"].integer(), options, cards_from_json(request["deck"]));
        table->start_round(0);
    } else if (type == "act") {
        tracker->observe(request["events"]);
        table = tracker->sample(request, chance);
    } else {
        table->apply(read_action(request["action"]));
    }
    return report(*table);
}

int main() {
    std::ios::sync_with_stdio(false);
    for (std::string line; std::getline(std::cin, line);) {
        try {
            std::cout << answer(Json::parse(line)).dump() << std::endl;
        } catch (const std::invalid_argument&) {
            std::cout << "null" << std::endl;
        }
    }
}
