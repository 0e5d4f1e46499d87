// The rules of Modern Art, and what one seat can work out. The names are those of the Python SDK.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "json.hpp"

namespace modern_art {

// Artists are in board order. Elsewhere, an artist is its index here.
inline const std::vector<std::string> ARTISTS{"carvalho", "thaler", "melim", "martins", "silveira"};
inline const std::vector<std::string> AUCTIONS{"open", "one_offer", "sealed", "fixed_price",
                                               "double"};
inline const std::vector<std::string> PHASES{"offer",  "second_card", "open",       "one_offer",
                                             "sealed", "set_price",   "fixed_price"};
inline const std::vector<std::string> ACTION_TYPES{"pass", "buy", "offer", "bid", "price"};

// Each is in the order of its names above.
enum class Auction { Open, OneOffer, Sealed, FixedPrice, Double };
enum class Phase { Offer, SecondCard, Open, OneOffer, Sealed, SetPrice, FixedPrice };
enum class ActionType { Pass, Buy, Offer, Bid, Price };

using ByArtist = std::array<int, 5>;

inline int index_of(const std::vector<std::string>& names, const Json& name) {
    auto found = std::find(names.begin(), names.end(), name.text());
    if (found == names.end()) throw std::invalid_argument("unknown name: " + name.text());
    return int(found - names.begin());
}

struct Card {
    int artist = 0;
    Auction auction = Auction::Open;

    // Read a card, or an event or action that names one.
    static Card from_json(const Json& card) {
        return {index_of(ARTISTS, card["artist"]), Auction(index_of(AUCTIONS, card["auction"]))};
    }

    int order() const { return artist * 5 + int(auction); }
    bool operator==(const Card& other) const { return order() == other.order(); }
    bool operator<(const Card& other) const { return order() < other.order(); }
};

inline std::vector<Card> cards_from_json(const Json& list) {
    std::vector<Card> cards;
    for (const Json& card : list.items()) cards.push_back(Card::from_json(card));
    return cards;
}

struct Action {
    ActionType type = ActionType::Pass;
    int amount = 0;  // Of a bid or a price. In `legal` it is the least, and the most is your money.
    Card card{};     // Of an offer.

    // The action to send.
    Json to_json() const {
        Json::Object action{{"type", ACTION_TYPES[int(type)]}};
        if (type == ActionType::Bid || type == ActionType::Price) action["amount"] = amount;
        if (type == ActionType::Offer) {
            action["artist"] = ARTISTS[card.artist];
            action["auction"] = AUCTIONS[int(card.auction)];
        }
        return action;
    }
};

// Each artist's tile, or 0, if a round ended with these counts of cards.
inline ByArtist award_tiles(ByArtist played) {
    ByArtist tiles{};
    for (int tile : {30, 20, 10}) {
        auto most = std::max_element(played.begin(), played.end());  // The first of equals.
        if (*most) tiles[most - played.begin()] = tile;
        *most = 0;
    }
    return tiles;
}

// What is on sale.
struct Lot {
    std::vector<Card> cards;
    int offered_by = 0;
    int high_bid = 0;
    std::optional<int> high_bidder, price;
    std::array<int, 5> sealed_bids{};  // By seat.
};

// A whole match, secrets included. Read its fields, but change it only through `apply`.
// There is no undo: copy it as any other value before you try an action.
class ModernArtState {
public:
    int players;
    int round = 0;
    int auctioneer = 0;
    Phase phase = Phase::Offer;
    Lot lot;
    ByArtist played{};
    std::vector<ByArtist> tiles;  // By finished round.
    std::vector<Card> deck;       // Dealt from the front.
    // By seat:
    std::vector<int> money;
    std::vector<std::vector<Card>> hands;
    std::vector<ByArtist> paintings;

    // An empty table, until `start_round`. `options` are those of the `start` message.
    ModernArtState(int players, const Json& options, std::vector<Card> deck)
        : players(players),
          deck(std::move(deck)),
          money(players, 100),
          hands(players),
          paintings(players),
          splits_doubles(options["double_payment"].text() == "split") {}

    void start_round(int first_seller) {
        constexpr int dealt[3][4] = {{10, 6, 6, 0}, {9, 4, 4, 0}, {8, 3, 3, 0}};
        const int count = dealt[players - 3][round++];
        for (auto& hand : hands) {
            hand.insert(hand.end(), deck.begin(), deck.begin() + count);
            deck.erase(deck.begin(), deck.begin() + count);
            std::sort(hand.begin(), hand.end());
        }
        open_lot(first_seller);
    }

    // The seat that owes a decision, or none when the match is over. Sealed bids come in turn.
    std::optional<int> to_act() const {
        return waiting.empty() ? std::nullopt : std::optional(waiting.front());
    }

    // The actions of that seat, in the harness's order. A range of amounts is one entry.
    std::vector<Action> legal() const {
        if (waiting.empty()) return {};
        if (phase == Phase::SetPrice) return {{ActionType::Price}};
        if (phase == Phase::FixedPrice) return {{ActionType::Pass}, {ActionType::Buy}};
        if (is_bidding()) return {{ActionType::Pass}, {ActionType::Bid, lot.high_bid + 1}};
        std::vector<Action> actions;
        if (phase == Phase::SecondCard) actions.push_back({ActionType::Pass});
        std::vector<Card> cards = playable(waiting.front());
        cards.erase(std::unique(cards.begin(), cards.end()), cards.end());
        for (const Card& card : cards) actions.push_back({ActionType::Offer, 0, card});
        return actions;
    }

    // Play that seat's action. An illegal one throws std::invalid_argument, and changes nothing.
    void apply(const Action& action) {
        if (!allows(action)) throw std::invalid_argument(action.to_json().dump() + " is illegal");
        const int seat = waiting.front();
        waiting.erase(waiting.begin());
        switch (action.type) {
            case ActionType::Pass: break;
            case ActionType::Buy: sell(seat, *lot.price); break;
            case ActionType::Offer: play_card(seat, action.card); break;
            case ActionType::Bid: bid(seat, action.amount); break;
            case ActionType::Price:
                lot.price = action.amount;
                phase = Phase::FixedPrice;
                line_up();
        }
        while (!waiting.empty() && must_pass(waiting.front())) waiting.erase(waiting.begin());
        if (waiting.empty() && !lot.cards.empty()) close_lot();
    }

    // By seat.
    const std::vector<int>& scores() const { return money; }

    // What a painting by this artist fetched in the last finished round.
    int value(int artist) const {
        if (tiles.empty() || !tiles.back()[artist]) return 0;
        int sum = 0;
        for (const ByArtist& row : tiles) sum += row[artist];
        return sum;
    }

    // A hash for a transposition table, equal for equal states. It covers the secrets too.
    std::uint64_t key() const {
        std::uint64_t hash = 1;
        auto mix = [&hash](int value) { hash = (hash ^ hash >> 29) * 0x9E3779B97F4A7C15 + value; };
        auto mix_all = [&mix](const auto& numbers) {
            for (int number : numbers) mix(number);
            mix(-1);
        };
        auto mix_cards = [&mix](const std::vector<Card>& cards) {
            for (const Card& card : cards) mix(card.order());
            mix(-1);
        };
        mix_all(std::array{round, auctioneer, int(phase), lot.offered_by, lot.high_bid,
                           lot.high_bidder.value_or(-1), lot.price.value_or(-1)});
        mix_all(lot.sealed_bids);
        mix_all(waiting);
        mix_all(money);
        mix_all(played);
        for (const ByArtist& row : tiles) mix_all(row);
        for (const ByArtist& owned : paintings) mix_all(owned);
        for (const auto& hand : hands) mix_cards(hand);
        mix_cards(lot.cards);
        mix_cards(deck);
        return hash;
    }

private:
    friend class Tracker;

    bool splits_doubles;
    std::vector<int> waiting;  // The seats still to speak in this phase, in order.

    bool is_bidding() const {
        return phase == Phase::Open || phase == Phase::OneOffer || phase == Phase::Sealed;
    }

    bool has_cards_left() const {
        return std::any_of(hands.begin(), hands.end(), [](auto& hand) { return !hand.empty(); });
    }

    std::vector<Card> playable(int seat) const {
        if (phase == Phase::Offer) return hands[seat];
        std::vector<Card> cards;
        for (const Card& card : hands[seat])
            if (card.artist == lot.cards[0].artist && card.auction != Auction::Double)
                cards.push_back(card);
        return cards;
    }

    bool allows(const Action& action) const {
        for (const Action& entry : legal()) {
            if (entry.type != action.type) continue;
            if (entry.type == ActionType::Offer && !(entry.card == action.card)) continue;
            bool has_amount = entry.type == ActionType::Bid || entry.type == ActionType::Price;
            return !has_amount ||
                   (entry.amount <= action.amount && action.amount <= money[waiting.front()]);
        }
        return false;
    }

    bool must_pass(int seat) const {
        if (is_bidding()) return money[seat] <= lot.high_bid;
        if (phase == Phase::FixedPrice) return money[seat] < *lot.price;
        return phase == Phase::SecondCard && playable(seat).empty();
    }

    void ask(int first, int count) {
        waiting.resize(count);
        for (int step = 0; step < count; ++step) waiting[step] = (first + step) % players;
    }

    // Line up those who speak in this phase, or since the last bid of an open auction.
    void line_up() {
        if (phase == Phase::Offer || phase == Phase::SetPrice) ask(auctioneer, 1);
        else if (phase == Phase::SecondCard || phase == Phase::Sealed) ask(auctioneer, players);
        else if (phase == Phase::FixedPrice) ask(auctioneer + 1, players - 1);
        else if (phase == Phase::Open && lot.high_bidder) ask(*lot.high_bidder + 1, players - 1);
        else ask(auctioneer + 1, players);
    }

    void play_card(int seat, const Card& card) {
        hands[seat].erase(std::find(hands[seat].begin(), hands[seat].end(), card));
        auctioneer = seat;
        lot.cards.push_back(card);
        if (++played[card.artist] == 5 || !has_cards_left()) return end_round();
        constexpr Phase by_auction[] = {Phase::Open, Phase::OneOffer, Phase::Sealed,
                                        Phase::SetPrice, Phase::SecondCard};
        phase = by_auction[int(card.auction)];
        line_up();
    }

    void bid(int seat, int amount) {
        if (phase == Phase::Sealed) {
            lot.sealed_bids[seat] = amount;
            return;
        }
        lot.high_bid = amount;
        lot.high_bidder = seat;
        if (phase == Phase::Open) line_up();
    }

    void close_lot() {
        if (lot.high_bidder) return sell(*lot.high_bidder, lot.high_bid);
        if (phase != Phase::Sealed) return sell(auctioneer, lot.price.value_or(0));
        int buyer = auctioneer;
        for (int step = 1; step < players; ++step) {
            int seat = (auctioneer + step) % players;
            if (lot.sealed_bids[seat] > lot.sealed_bids[buyer]) buyer = seat;
        }
        sell(buyer, lot.sealed_bids[buyer]);
    }

    void sell(int buyer, int price) {
        // A share that the buyer would pay to itself goes to the bank.
        const int first_share = splits_doubles ? price / 2 : 0;
        if (lot.offered_by != buyer) money[lot.offered_by] += first_share;
        if (auctioneer != buyer) money[auctioneer] += price - first_share;
        money[buyer] -= price;
        paintings[buyer][lot.cards[0].artist] += int(lot.cards.size());
        open_lot(auctioneer + 1);
    }

    void open_lot(int first) {
        auctioneer = first % players;
        while (hands[auctioneer].empty()) auctioneer = (auctioneer + 1) % players;
        lot = Lot();
        lot.offered_by = auctioneer;
        phase = Phase::Offer;
        line_up();
    }

    void end_round() {
        tiles.push_back(award_tiles(played));
        for (int seat = 0; seat < players; ++seat) {
            for (int artist = 0; artist < 5; ++artist)
                money[seat] += paintings[seat][artist] * value(artist);
            paintings[seat] = {};
        }
        played = {};
        if (round < 4 && has_cards_left()) return start_round(auctioneer + 1);
        lot = Lot();
        waiting.clear();
    }
};

// Counts cards and follows everyone's money. Give it the `events` of each message, in order.
class Tracker {
public:
    std::vector<int> money;    // By seat.
    std::vector<Card> unseen;  // In the others' hands, or still undealt.

    explicit Tracker(const Json& start)
        : money(start["players"].integer(), start["facts"]["starting_money"].integer()),
          options(start["options"]),
          seat(start["seat"].integer()) {
        for (int artist = 0; artist < 5; ++artist) {
            for (int auction = 0; auction < 5; ++auction) {
                int count = start["facts"]["deck"][ARTISTS[artist]][AUCTIONS[auction]].integer();
                unseen.insert(unseen.end(), count, Card{artist, Auction(auction)});
            }
        }
    }

    void observe(const Json& events) {
        for (const Json& event : events.items()) {
            const std::string& type = event["type"].text();
            if (type == "deal") {
                for (const Card& card : cards_from_json(event["cards"])) see(card);
            } else if (type == "offer" || type == "second_card") {
                if (event["seat"].integer() != seat) see(Card::from_json(event));
            } else if (type == "sale") {
                money[event["buyer"].integer()] -= event["price"].integer();
                pay(event["received"]);
            } else if (type == "round_end") {
                pay(event["payouts"]);
            }
        }
    }

    // A state that fits an `act` message, with the unseen cards dealt at random.
    // In a sealed auction, every bid is still to be made, and this seat's comes first.
    ModernArtState sample(const Json& act, std::mt19937& random) const {
        const Json& view = act["view"];
        ModernArtState state(int(money.size()), options, unseen);
        std::shuffle(state.deck.begin(), state.deck.end(), random);
        state.money = money;
        state.round = view["round"].integer();
        state.auctioneer = view["auctioneer"].integer();
        state.phase = Phase(index_of(PHASES, act["turn"]["phase"]));
        state.played = by_artist(view["played"]);
        state.tiles.resize(state.round - 1);
        for (int artist = 0; artist < 5; ++artist) {
            const Json::Array& column = view["tiles"][ARTISTS[artist]].items();
            for (std::size_t round = 0; round < column.size(); ++round)
                state.tiles[round][artist] = column[round].integer();
        }
        state.hands[seat] = cards_from_json(view["hand"]);
        for (int each = 0; each < state.players; ++each) {
            state.paintings[each] = by_artist(view["paintings"].items()[each]);
            std::vector<Card>& hand = state.hands[each];
            while (int(hand.size()) < view["hand_sizes"].items()[each].integer()) {
                hand.push_back(state.deck.back());
                state.deck.pop_back();
            }
            std::sort(hand.begin(), hand.end());
        }
        state.lot.offered_by = state.auctioneer;
        if (!view["lot"].is_null()) state.lot = read_lot(view["lot"]);
        if (state.phase == Phase::Sealed) state.ask(seat, state.players);
        else state.line_up();
        while (state.waiting.at(0) != seat) state.waiting.erase(state.waiting.begin());
        return state;
    }

private:
    Json options;
    int seat;

    void see(const Card& card) {
        auto found = std::find(unseen.begin(), unseen.end(), card);
        if (found == unseen.end()) throw std::logic_error("observe each event only once");
        unseen.erase(found);
    }

    void pay(const Json& amounts) {
        for (std::size_t each = 0; each < money.size(); ++each)
            money[each] += amounts.items()[each].integer();
    }

    static ByArtist by_artist(const Json& counts) {
        ByArtist numbers;
        for (int artist = 0; artist < 5; ++artist)
            numbers[artist] = counts[ARTISTS[artist]].integer();
        return numbers;
    }

    static Lot read_lot(const Json& shown) {
        Lot lot;
        lot.cards = cards_from_json(shown["cards"]);
        lot.offered_by = shown["offered_by"].integer();
        lot.high_bid = shown["high_bid"].integer();
        if (!shown["high_bidder"].is_null()) lot.high_bidder = shown["high_bidder"].integer();
        if (!shown["price"].is_null()) lot.price = shown["price"].integer();
        return lot;
    }
};

}  // namespace modern_art
