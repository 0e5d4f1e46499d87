//! The rules of Modern Art, and what one seat can work out. The names are those of the Python SDK.

use std::array::from_fn;
use std::cmp::Reverse;
use std::collections::hash_map::DefaultHasher;
use std::collections::VecDeque;
use std::hash::{Hash, Hasher};

use crate::json::Json;

/// In board order. Elsewhere, an artist is its index here.
pub const ARTISTS: [&str; 5] = ["carvalho", "thaler", "melim", "martins", "silveira"];

pub type ByArtist = [i64; 5];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Auction {
    Open,
    OneOffer,
    Sealed,
    FixedPrice,
    Double,
}

const AUCTIONS: [(&str, Auction); 5] = [
    ("open", Auction::Open),
    ("one_offer", Auction::OneOffer),
    ("sealed", Auction::Sealed),
    ("fixed_price", Auction::FixedPrice),
    ("double", Auction::Double),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    Offer,
    SecondCard,
    Open,
    OneOffer,
    Sealed,
    SetPrice,
    FixedPrice,
}

pub const PHASES: [(&str, Phase); 7] = [
    ("offer", Phase::Offer),
    ("second_card", Phase::SecondCard),
    ("open", Phase::Open),
    ("one_offer", Phase::OneOffer),
    ("sealed", Phase::Sealed),
    ("set_price", Phase::SetPrice),
    ("fixed_price", Phase::FixedPrice),
];

fn named<T: Copy>(table: &[(&str, T)], name: &Json) -> T {
    let found = table.iter().find(|entry| entry.0 == name.text());
    found.expect("an unknown name").1
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Card {
    pub artist: usize,
    pub auction: Auction,
}

impl Card {
    /// Read a card, or an event or action that names one.
    pub fn from_json(card: &Json) -> Card {
        let artist = ARTISTS.iter().position(|&a| a == card["artist"].text());
        Card {
            artist: artist.expect("an unknown artist"),
            auction: named(&AUCTIONS, &card["auction"]),
        }
    }
}

pub fn cards_from_json(list: &Json) -> Vec<Card> {
    list.items().iter().map(Card::from_json).collect()
}

/// In `legal`, a bid or a price has the least amount. The most is the seat's money.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Pass,
    Buy,
    Offer(Card),
    Bid(i64),
    Price(i64),
}

impl Action {
    /// The action to send.
    pub fn to_json(self) -> Json {
        Json::object(match self {
            Action::Pass => vec![("type", "pass".into())],
            Action::Buy => vec![("type", "buy".into())],
            Action::Bid(amount) => vec![("type", "bid".into()), ("amount", amount.into())],
            Action::Price(amount) => vec![("type", "price".into()), ("amount", amount.into())],
            Action::Offer(card) => vec![
                ("type", "offer".into()),
                ("artist", ARTISTS[card.artist].into()),
                ("auction", AUCTIONS[card.auction as usize].0.into()),
            ],
        })
    }
}

/// Each artist's tile, or 0, if a round ended with these counts of cards.
pub fn award_tiles(played: ByArtist) -> ByArtist {
    let mut ranked: Vec<_> = (0..5).filter(|&artist| played[artist] > 0).collect();
    ranked.sort_by_key(|&artist| Reverse(played[artist])); // A tie stays in board order.
    let mut tiles = [0; 5];
    for (artist, tile) in ranked.into_iter().zip([30, 20, 10]) {
        tiles[artist] = tile;
    }
    tiles
}

/// What is on sale.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lot {
    pub cards: Vec<Card>,
    pub offered_by: usize,
    pub high_bid: i64,
    pub high_bidder: Option<usize>,
    pub price: Option<i64>,
    /// By seat.
    pub sealed_bids: [i64; 5],
}

/// A whole match, secrets included. Read its fields, but change it only through `apply`.
/// There is no undo: `clone` it before you try an action.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ModernArtState {
    pub players: usize,
    pub round: usize,
    pub auctioneer: usize,
    pub phase: Phase,
    pub lot: Lot,
    pub played: ByArtist,
    /// By finished round.
    pub tiles: Vec<ByArtist>,
    /// Dealt from the front.
    pub deck: Vec<Card>,
    /// By seat, as are `hands` and `paintings`.
    pub money: Vec<i64>,
    pub hands: Vec<Vec<Card>>,
    pub paintings: Vec<ByArtist>,
    splits_doubles: bool,
    /// The seats still to speak in this phase, in order.
    waiting: VecDeque<usize>,
}

impl ModernArtState {
    /// An empty table, until `start_round`. `options` are those of the `start` message.
    pub fn new(players: usize, options: &Json, deck: Vec<Card>) -> Self {
        ModernArtState {
            players,
            round: 0,
            auctioneer: 0,
            phase: Phase::Offer,
            lot: Lot::default(),
            played: [0; 5],
            tiles: Vec::new(),
            deck,
            money: vec![100; players],
            hands: vec![Vec::new(); players],
            paintings: vec![[0; 5]; players],
            splits_doubles: options["double_payment"].text() == "split",
            waiting: VecDeque::new(),
        }
    }

    pub fn start_round(&mut self, first_seller: usize) {
        let count = [[10, 6, 6, 0], [9, 4, 4, 0], [8, 3, 3, 0]][self.players - 3][self.round];
        self.round += 1;
        for hand in &mut self.hands {
            hand.extend(self.deck.drain(..count));
            hand.sort();
        }
        self.open_lot(first_seller);
    }

    /// The seat that owes a decision, or `None` when the match is over. Sealed bids come in turn.
    pub fn to_act(&self) -> Option<usize> {
        self.waiting.front().copied()
    }

    /// The actions of that seat, in the harness's order. A range of amounts is one entry.
    pub fn legal(&self) -> Vec<Action> {
        let seat = match self.to_act() {
            Some(seat) => seat,
            None => return Vec::new(),
        };
        let offers = self.playable(seat).map(Action::Offer);
        let mut actions = match self.phase {
            Phase::Offer => offers.collect(),
            Phase::SecondCard => [Action::Pass].into_iter().chain(offers).collect(),
            Phase::SetPrice => vec![Action::Price(0)],
            Phase::FixedPrice => vec![Action::Pass, Action::Buy],
            _ => vec![Action::Pass, Action::Bid(self.lot.high_bid + 1)],
        };
        actions.dedup();
        actions
    }

    /// Play that seat's action. An illegal one is an error, and changes nothing.
    pub fn apply(&mut self, action: Action) -> Result<(), String> {
        let seat = match self.to_act() {
            Some(seat) if self.allows(seat, action) => seat,
            _ => return Err(format!("{} is illegal", action.to_json())),
        };
        self.waiting.pop_front();
        match action {
            Action::Pass => {}
            Action::Buy => self.sell(seat, self.lot.price.unwrap_or(0)),
            Action::Offer(card) => self.play_card(seat, card),
            Action::Bid(amount) if self.phase == Phase::Sealed => {
                self.lot.sealed_bids[seat] = amount;
            }
            Action::Bid(amount) => {
                (self.lot.high_bid, self.lot.high_bidder) = (amount, Some(seat));
                if self.phase == Phase::Open {
                    self.line_up();
                }
            }
            Action::Price(amount) => {
                (self.lot.price, self.phase) = (Some(amount), Phase::FixedPrice);
                self.line_up();
            }
        }
        while matches!(self.to_act(), Some(next) if self.must_pass(next)) {
            self.waiting.pop_front();
        }
        if self.waiting.is_empty() && !self.lot.cards.is_empty() {
            self.close_lot();
        }
        Ok(())
    }

    /// By seat.
    pub fn scores(&self) -> &[i64] {
        &self.money
    }

    /// What a painting by this artist fetched in the last finished round.
    pub fn value(&self, artist: usize) -> i64 {
        match self.tiles.last() {
            Some(last) if last[artist] > 0 => self.tiles.iter().map(|row| row[artist]).sum(),
            _ => 0,
        }
    }

    /// A hash for a transposition table, equal for equal states. It covers the secrets too.
    pub fn key(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }

    fn playable(&self, seat: usize) -> impl Iterator<Item = Card> + '_ {
        let fits = |card: &Card| match self.lot.cards.first() {
            Some(first) => card.artist == first.artist && card.auction != Auction::Double,
            None => true,
        };
        self.hands[seat].iter().copied().filter(fits)
    }

    fn allows(&self, seat: usize, action: Action) -> bool {
        self.legal().iter().any(|&entry| match (entry, action) {
            (Action::Bid(least), Action::Bid(amount))
            | (Action::Price(least), Action::Price(amount)) => {
                (least..=self.money[seat]).contains(&amount)
            }
            _ => entry == action,
        })
    }

    fn must_pass(&self, seat: usize) -> bool {
        match self.phase {
            Phase::Offer | Phase::SetPrice => false,
            Phase::SecondCard => self.playable(seat).next().is_none(),
            Phase::FixedPrice => Some(self.money[seat]) < self.lot.price,
            _ => self.money[seat] <= self.lot.high_bid,
        }
    }

    /// Every seat once, clockwise from this one.
    fn around(&self, first: usize) -> impl Iterator<Item = usize> {
        let players = self.players;
        (first..first + players).map(move |seat| seat % players)
    }

    /// Line up those who speak in this phase, or since the last bid of an open auction.
    fn line_up(&mut self) {
        let (first, count) = match (self.phase, self.lot.high_bidder) {
            (Phase::Offer | Phase::SetPrice, _) => (self.auctioneer, 1),
            (Phase::SecondCard | Phase::Sealed, _) => (self.auctioneer, self.players),
            (Phase::FixedPrice, _) => (self.auctioneer + 1, self.players - 1),
            (Phase::Open, Some(bidder)) => (bidder + 1, self.players - 1),
            _ => (self.auctioneer + 1, self.players),
        };
        self.waiting = self.around(first).take(count).collect();
    }

    fn has_cards_left(&self) -> bool {
        self.hands.iter().any(|hand| !hand.is_empty())
    }

    fn play_card(&mut self, seat: usize, card: Card) {
        remove(&mut self.hands[seat], card);
        self.auctioneer = seat;
        self.lot.cards.push(card);
        self.played[card.artist] += 1;
        if self.played[card.artist] == 5 || !self.has_cards_left() {
            return self.end_round();
        }
        self.phase = match card.auction {
            Auction::Open => Phase::Open,
            Auction::OneOffer => Phase::OneOffer,
            Auction::Sealed => Phase::Sealed,
            Auction::FixedPrice => Phase::SetPrice,
            Auction::Double => Phase::SecondCard,
        };
        self.line_up();
    }

    fn close_lot(&mut self) {
        if let Some(bidder) = self.lot.high_bidder {
            self.sell(bidder, self.lot.high_bid);
        } else if self.phase == Phase::Sealed {
            let bids = self.lot.sealed_bids;
            let in_order = self.around(self.auctioneer);
            let buyer = in_order.min_by_key(|&seat| Reverse(bids[seat])); // The first of equals.
            let buyer = buyer.expect("a table has seats");
            self.sell(buyer, bids[buyer]);
        } else {
            self.sell(self.auctioneer, self.lot.price.unwrap_or(0));
        }
    }

    fn sell(&mut self, buyer: usize, price: i64) {
        let first_share = if self.splits_doubles { price / 2 } else { 0 };
        for (seller, share) in [
            (self.lot.offered_by, first_share),
            (self.auctioneer, price - first_share),
        ] {
            if seller != buyer {
                self.money[seller] += share; // A buyer's own share goes to the bank.
            }
        }
        self.money[buyer] -= price;
        self.paintings[buyer][self.lot.cards[0].artist] += self.lot.cards.len() as i64;
        self.open_lot(self.auctioneer + 1);
    }

    fn open_lot(&mut self, first: usize) {
        let seller = self.around(first).find(|&s| !self.hands[s].is_empty());
        self.auctioneer = seller.expect("the last card ends the match");
        self.lot = Lot::default();
        self.lot.offered_by = self.auctioneer;
        self.phase = Phase::Offer;
        self.line_up();
    }

    fn end_round(&mut self) {
        self.tiles.push(award_tiles(self.played));
        for seat in 0..self.players {
            let payout = (0..5).map(|artist| self.paintings[seat][artist] * self.value(artist));
            self.money[seat] += payout.sum::<i64>();
        }
        self.paintings.fill([0; 5]);
        self.played = [0; 5];
        if self.round < 4 && self.has_cards_left() {
            self.start_round(self.auctioneer + 1);
        } else {
            self.lot = Lot::default();
            self.waiting.clear();
        }
    }
}

fn remove(cards: &mut Vec<Card>, card: Card) {
    let index = cards.iter().position(|&each| each == card);
    cards.remove(index.expect("that card is not among these"));
}

/// Counts cards and follows everyone's money. Give it the `events` of each message, in order.
pub struct Tracker {
    /// By seat.
    pub money: Vec<i64>,
    /// In the others' hands, or still undealt.
    pub unseen: Vec<Card>,
    options: Json,
    seat: usize,
}

impl Tracker {
    pub fn new(start: &Json) -> Self {
        let mut unseen = Vec::new();
        for (artist, name) in ARTISTS.into_iter().enumerate() {
            for (kind, auction) in AUCTIONS {
                let count = start["facts"]["deck"][name][kind].integer();
                unseen.extend((0..count).map(|_| Card { artist, auction }));
            }
        }
        let starting_money = start["facts"]["starting_money"].integer();
        Tracker {
            money: vec![starting_money; start["players"].integer() as usize],
            unseen,
            options: start["options"].clone(),
            seat: start["seat"].integer() as usize,
        }
    }

    pub fn observe(&mut self, events: &Json) {
        for event in events.items() {
            match event["type"].text() {
                "deal" => {
                    for card in cards_from_json(&event["cards"]) {
                        remove(&mut self.unseen, card);
                    }
                }
                "offer" | "second_card" if event["seat"].integer() as usize != self.seat => {
                    remove(&mut self.unseen, Card::from_json(event));
                }
                "sale" => {
                    self.money[event["buyer"].integer() as usize] -= event["price"].integer();
                    self.pay(&event["received"]);
                }
                "round_end" => self.pay(&event["payouts"]),
                _ => {}
            }
        }
    }

    /// A state that fits an `act` message, with the unseen cards dealt by `below`, which gives a
    /// random number below its argument. In a sealed auction, every bid is still to be made, and
    /// this seat's comes first.
    pub fn sample(&self, act: &Json, mut below: impl FnMut(usize) -> usize) -> ModernArtState {
        let view = &act["view"];
        let by_artist = |counts: &Json| ARTISTS.map(|artist| counts[artist].integer());
        let mut state = ModernArtState::new(self.money.len(), &self.options, self.unseen.clone());
        for last in (1..state.deck.len()).rev() {
            state.deck.swap(last, below(last + 1));
        }
        state.money.clone_from(&self.money);
        state.round = view["round"].integer() as usize;
        state.auctioneer = view["auctioneer"].integer() as usize;
        state.phase = named(&PHASES, &act["turn"]["phase"]);
        state.played = by_artist(&view["played"]);
        state.paintings = view["paintings"].items().iter().map(by_artist).collect();
        for round in 0..state.round - 1 {
            let tile = |artist: usize| view["tiles"][ARTISTS[artist]].items()[round].integer();
            state.tiles.push(from_fn(tile));
        }
        state.hands[self.seat] = cards_from_json(&view["hand"]);
        for (hand, size) in state.hands.iter_mut().zip(view["hand_sizes"].items()) {
            let hidden = size.integer() as usize - hand.len();
            hand.extend(state.deck.drain(..hidden));
            hand.sort();
        }
        state.lot.offered_by = state.auctioneer;
        if view["lot"] != Json::Null {
            state.lot = read_lot(&view["lot"]);
        }
        match state.phase {
            Phase::Sealed => state.waiting = state.around(self.seat).collect(),
            _ => state.line_up(),
        }
        while state.to_act().expect("this seat is not asked") != self.seat {
            state.waiting.pop_front();
        }
        state
    }

    fn pay(&mut self, amounts: &Json) {
        for (money, amount) in self.money.iter_mut().zip(amounts.items()) {
            *money += amount.integer();
        }
    }
}

fn read_lot(shown: &Json) -> Lot {
    let optional = |name: &str| (shown[name] != Json::Null).then(|| shown[name].integer());
    Lot {
        cards: cards_from_json(&shown["cards"]),
        offered_by: shown["offered_by"].integer() as usize,
        high_bid: shown["high_bid"].integer(),
        high_bidder: optional("high_bidder").map(|seat| seat as usize),
        price: optional("price"),
        sealed_bids: [0; 5],
    }
}
