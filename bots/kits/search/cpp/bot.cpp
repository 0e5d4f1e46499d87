// A bot that looks ahead in both games. blokus.hpp and modern_art.hpp have the rules.
// std::cout is for replies; std::cerr goes to the match's log.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <limits>
#include <memory>
#include <random>

#include "blokus.hpp"
#include "json.hpp"
#include "modern_art.hpp"

using Clock = std::chrono::steady_clock;
constexpr double SHARE_OF_THE_CLOCK = 0.9;
constexpr double INFINITE = std::numeric_limits<double>::infinity();

// One seat in one match.
struct Bot {
    const Json start;
    const int seat = start["seat"].integer();
    Clock::time_point deadline;
    std::string note;  // Shown beside the action in replays.

    explicit Bot(const Json& message) : start(message) {}
    virtual ~Bot() = default;
    virtual Json act(const Json& message) = 0;

    double param(const std::string& name, double fallback) const {
        const Json& params = start["params"];
        return params.is_null() || params[name].is_null() ? fallback : params[name].number();
    }
};

// Alpha-beta, one move deeper each time, over the few moves that look best.
// It takes all the other seats to be playing against it.
struct BlokusBot : Bot {
    using Bot::Bot;
    using Move = blokus::Move;
    using State = blokus::BlokusState;

    const double width = param("width", 10);
    const double corner_worth = param("corner", 0.1);
    const double room_worth = param("room", 0.1);
    double nodes_left = 0;

    Json act(const Json& message) override {
        const State state = State::from_view(start["players"].integer(), start["options"],
                                             message["view"], message["turn"]["color"].integer());
        nodes_left = param("nodes", 50000);
        std::vector<Move> moves = shortlist(state);
        for (int depth = 2; depth <= 20 && !is_spent(); ++depth) {
            double best = -INFINITE;
            for (auto move = moves.begin(); move != moves.end(); ++move) {
                double value = search(after(state, *move), depth - 1, best, INFINITE);
                if (is_spent()) break;  // That value is unfinished.
                if (value <= best) continue;
                best = value;
                std::rotate(moves.begin(), move, move + 1);  // The best so far stays first.
                note = "depth " + std::to_string(depth) + ", value " + std::to_string(value);
            }
        }
        return moves.front().text();
    }

    // Our lead in points, open corners, and the cells within three steps of those.
    double evaluate(const State& state) {
        --nodes_left;
        double lead = 0;
        for (int color = 0; color < state.colors; ++color) {
            if (!state.owner(color)) continue;
            double worth = state.points[color];
            if (!state.out[color]) {
                blokus::Mask zone = state.open_corners(color);
                worth += corner_worth * zone.count();
                for (int step = 0; step < 3; ++step) {
                    zone = (zone | zone.edges()) & state.free_cells(color);
                    worth += room_worth * zone.count();
                }
            }
            lead += state.owner(color) == seat ? worth : -worth / (state.players - 1);
        }
        return lead;
    }

    double search(const State& state, int depth, double alpha, double beta) {
        if (depth == 0 || !state.to_act()) return evaluate(state);
        std::vector<Move> moves = depth > 1 ? shortlist(state) : state.legal();
        if (depth == 1) std::reverse(moves.begin(), moves.end());  // Large pieces cut off sooner.
        const bool is_ours = state.to_act() == seat;
        for (const Move& move : moves) {
            double value = search(after(state, move), depth - 1, alpha, beta);
            if (is_ours) alpha = std::max(alpha, value);
            else beta = std::min(beta, value);
            if (alpha >= beta || is_spent()) break;
        }
        return is_ours ? alpha : beta;
    }

    // The moves that look best for the seat to act, the best first.
    std::vector<Move> shortlist(const State& state) {
        std::vector<std::pair<double, Move>> valued;
        const std::vector<Move> legal = state.legal();
        for (auto move = legal.rbegin(); move != legal.rend(); ++move) {
            double value = evaluate(after(state, *move));
            valued.emplace_back(state.to_act() == seat ? value : -value, *move);
            if (is_spent()) break;
        }
        auto is_better = [](const auto& a, const auto& b) { return a.first > b.first; };
        std::stable_sort(valued.begin(), valued.end(), is_better);
        std::vector<Move> moves;
        for (const auto& [value, move] : valued)
            if (moves.size() < width) moves.push_back(move);
        return moves;
    }

    static State after(State state, const Move& move) {
        state.apply(move);
        return state;
    }

    bool is_spent() const { return nodes_left <= 0 || Clock::now() >= deadline; }
};

// Guesses the hidden cards many times, and plays out the round on each guess.
struct ModernArtBot : Bot {
    using Bot::Bot;
    using Action = modern_art::Action;
    using Phase = modern_art::Phase;
    using State = modern_art::ModernArtState;
    using Type = modern_art::ActionType;

    modern_art::Tracker tracker{start};
    std::mt19937 random{unsigned(start["seed"].integer())};
    const double playouts = param("playouts", 1000);

    Json act(const Json& message) override {
        tracker.observe(message["events"]);
        const State state = tracker.sample(message, random);
        bool is_selling = state.phase == Phase::Offer || state.phase == Phase::SecondCard;
        return (is_selling ? sell(message, state.legal()) : bid(message, state)).to_json();
    }

    // The card that leaves us furthest ahead at the end of the round.
    Action sell(const Json& message, const std::vector<Action>& legal) {
        std::vector<double> leads(legal.size());
        for (int done = 0; has_time(done); done += int(legal.size())) {
            const State guess = tracker.sample(message, random);
            for (std::size_t index = 0; index < legal.size(); ++index) {
                State state = guess;
                state.apply(legal[index]);
                play_out(state, guess.round);
                for (int money : state.money) leads[index] += state.money[seat] - money;
            }
        }
        return legal[std::max_element(leads.begin(), leads.end()) - leads.begin()];
    }

    // Pay up to a share of what the lot fetches on average.
    Action bid(const Json& message, const State& now) {
        double fetched = 0;
        int done = 0;
        for (; has_time(done); ++done) {
            State state = tracker.sample(message, random);
            play_out(state, now.round);
            fetched += state.value(now.lot.cards[0].artist) * now.lot.cards.size();
        }
        const int limit = std::min(int(fetched / done * param("share", 0.7)), now.money[seat]);
        const int least = now.lot.high_bid + 1;
        note = "would pay " + std::to_string(limit);
        if (now.phase == Phase::SetPrice) return {Type::Price, limit};
        if (now.phase == Phase::FixedPrice)
            return {now.lot.price <= limit ? Type::Buy : Type::Pass};
        if (limit < least) return {Type::Pass};
        return {Type::Bid, now.phase == Phase::Open ? least + (limit - least) / 4 : limit};
    }

    // Cards are played at random, and nobody bids, so each painting stays with its seller.
    void play_out(State& state, int round) {
        while (state.round == round && state.to_act()) {
            const std::vector<Action> legal = state.legal();
            state.apply(legal[legal.back().type == Type::Offer ? random() % legal.size() : 0]);
        }
    }

    bool has_time(int done) const { return !done || (done < playouts && Clock::now() < deadline); }
};

int main() {
    std::ios::sync_with_stdio(false);
    std::unique_ptr<Bot> bot;
    for (std::string line; std::getline(std::cin, line);) {
        const Clock::time_point received = Clock::now();
        const Json message = Json::parse(line);
        Json::Object reply{{"id", message["id"]}};
        if (message["type"].text() == "start") {
            if (message["game"].text() == "blokus") bot = std::make_unique<BlokusBot>(message);
            else bot = std::make_unique<ModernArtBot>(message);
            reply["reuse"] = true;
        } else if (message["type"].text() == "act") {
            int thinking_ms = int(message["move_ms"].number() * SHARE_OF_THE_CLOCK);
            bot->deadline = received + std::chrono::milliseconds(thinking_ms);
            bot->note.clear();
            reply["action"] = bot->act(message);
            if (!bot->note.empty()) reply["note"] = bot->note;
        }
        if (!message["id"].is_null()) std::cout << Json(reply).dump() << std::endl;
    }
}
