//! A bot that looks ahead in both games. blokus.rs and modern_art.rs have the rules.
//! `println!` is for replies; `eprintln!` goes to the match's log.

// They are public so that the parts which this bot does not use draw no warning.
pub mod blokus;
pub mod json;
pub mod modern_art;

use std::time::{Duration, Instant};

use blokus::{BlokusState, Move};
use json::Json;
use modern_art::{Action, ModernArtState, Phase, Tracker};

const SHARE_OF_THE_CLOCK: f64 = 0.9;

/// One seat in one match.
trait Bot {
    /// The action, and any note to show beside it in replays.
    fn act(&mut self, message: &Json, deadline: Instant) -> (Json, Option<String>);
}

fn param(start: &Json, name: &str, fallback: f64) -> f64 {
    match &start["params"][name] {
        Json::Null => fallback,
        value => value.number(),
    }
}

/// Alpha-beta, one move deeper each time, over the few moves that look best.
/// It takes all the other seats to be playing against it.
struct BlokusBot {
    start: Json,
    seat: usize,
    width: usize,
    corner_worth: f64,
    room_worth: f64,
    nodes_left: i64,
    deadline: Instant,
}

impl Bot for BlokusBot {
    fn act(&mut self, message: &Json, deadline: Instant) -> (Json, Option<String>) {
        let players = self.start["players"].integer() as usize;
        let color = message["turn"]["color"].integer() as usize;
        let state =
            BlokusState::from_view(players, &self.start["options"], &message["view"], color);
        self.nodes_left = param(&self.start, "nodes", 50000.0) as i64;
        self.deadline = deadline;
        let mut moves = self.shortlist(&state);
        let mut note = None;
        'deepening: for depth in 2..=20 {
            let mut best = f64::NEG_INFINITY;
            for index in 0..moves.len() {
                let value =
                    self.search(&after(&state, moves[index]), depth - 1, best, f64::INFINITY);
                if self.is_spent() {
                    break 'deepening; // That value is unfinished.
                }
                if value > best {
                    best = value;
                    moves[..=index].rotate_right(1); // The best so far stays first.
                    note = Some(format!("depth {depth}, value {value:.1}"));
                }
            }
        }
        (Json::Text(moves[0].text()), note)
    }
}

impl BlokusBot {
    fn new(start: &Json) -> Self {
        BlokusBot {
            start: start.clone(),
            seat: start["seat"].integer() as usize,
            width: param(start, "width", 10.0) as usize,
            corner_worth: param(start, "corner", 0.1),
            room_worth: param(start, "room", 0.1),
            nodes_left: 0,
            deadline: Instant::now(),
        }
    }

    /// Our lead in points, open corners, and the cells within three steps of those.
    fn evaluate(&mut self, state: &BlokusState) -> f64 {
        self.nodes_left -= 1;
        let mut lead = 0.0;
        for color in 0..state.colors {
            let mut worth = state.points[color] as f64;
            if !state.out[color] {
                let mut zone = state.open_corners(color);
                worth += self.corner_worth * f64::from(zone.count());
                for _ in 0..3 {
                    zone = (zone | zone.edges()) & state.free_cells(color);
                    worth += self.room_worth * f64::from(zone.count());
                }
            }
            match state.owner(color) {
                Some(owner) if owner == self.seat => lead += worth,
                Some(_) => lead -= worth / (state.players - 1) as f64,
                None => {}
            }
        }
        lead
    }

    fn search(&mut self, state: &BlokusState, depth: u32, mut alpha: f64, mut beta: f64) -> f64 {
        let is_ours = match state.to_act() {
            Some(seat) if depth > 0 => seat == self.seat,
            _ => return self.evaluate(state),
        };
        let moves = match depth {
            1 => state.legal().into_iter().rev().collect(), // Large pieces cut off sooner.
            _ => self.shortlist(state),
        };
        for tried in moves {
            let value = self.search(&after(state, tried), depth - 1, alpha, beta);
            if is_ours {
                alpha = alpha.max(value);
            } else {
                beta = beta.min(value);
            }
            if alpha >= beta || self.is_spent() {
                break;
            }
        }
        if is_ours {
            alpha
        } else {
            beta
        }
    }

    /// The moves that look best for the seat to act, the best first.
    fn shortlist(&mut self, state: &BlokusState) -> Vec<Move> {
        let is_ours = state.to_act() == Some(self.seat);
        let mut valued = Vec::new();
        for tried in state.legal().into_iter().rev() {
            let value = self.evaluate(&after(state, tried));
            valued.push((if is_ours { value } else { -value }, tried));
            if self.is_spent() {
                break;
            }
        }
        valued.sort_by(|a, b| b.0.total_cmp(&a.0));
        valued.iter().take(self.width).map(|pair| pair.1).collect()
    }

    fn is_spent(&self) -> bool {
        self.nodes_left <= 0 || Instant::now() >= self.deadline
    }
}

fn after(state: &BlokusState, tried: Move) -> BlokusState {
    let mut next = state.clone();
    next.apply(tried).expect("a legal move");
    next
}

/// Guesses the hidden cards many times, and plays out the round on each guess.
struct ModernArtBot {
    seat: usize,
    playouts: usize,
    share: f64,
    tracker: Tracker,
    random: Random,
}

impl Bot for ModernArtBot {
    fn act(&mut self, message: &Json, deadline: Instant) -> (Json, Option<String>) {
        self.tracker.observe(&message["events"]);
        let now = self.guess(message);
        if matches!(now.phase, Phase::Offer | Phase::SecondCard) {
            return (self.sell(message, &now.legal(), deadline).to_json(), None);
        }
        let limit = self.limit(message, &now, deadline);
        let least = now.lot.high_bid + 1;
        let action = match now.phase {
            Phase::SetPrice => Action::Price(limit),
            Phase::FixedPrice if now.lot.price <= Some(limit) => Action::Buy,
            Phase::Open if least <= limit => Action::Bid(least + (limit - least) / 4),
            Phase::OneOffer | Phase::Sealed if least <= limit => Action::Bid(limit),
            _ => Action::Pass,
        };
        (action.to_json(), Some(format!("would pay {limit}")))
    }
}

impl ModernArtBot {
    fn new(start: &Json) -> Self {
        ModernArtBot {
            seat: start["seat"].integer() as usize,
            playouts: param(start, "playouts", 1000.0) as usize,
            share: param(start, "share", 0.7),
            tracker: Tracker::new(start),
            random: Random(start["seed"].integer() as u64),
        }
    }

    /// The card that leaves us furthest ahead at the end of the round.
    fn sell(&mut self, message: &Json, legal: &[Action], deadline: Instant) -> Action {
        let mut leads = vec![0; legal.len()];
        for _ in until(deadline, self.playouts / legal.len()) {
            let guess = self.guess(message);
            for (lead, &action) in leads.iter_mut().zip(legal) {
                let mut state = guess.clone();
                state.apply(action).expect("a legal action");
                let money = self.play_out(state, guess.round).money;
                *lead += money.iter().map(|m| money[self.seat] - m).sum::<i64>();
            }
        }
        let best = legal.iter().zip(leads).max_by_key(|pair| pair.1);
        *best.expect("legal is never empty").0
    }

    /// The most to pay: a share of what the lot fetches on average.
    fn limit(&mut self, message: &Json, now: &ModernArtState, deadline: Instant) -> i64 {
        let mut values = Vec::new();
        for _ in until(deadline, self.playouts) {
            let guess = self.guess(message);
            let end = self.play_out(guess, now.round);
            values.push(end.value(now.lot.cards[0].artist) * now.lot.cards.len() as i64);
        }
        let worth = values.iter().sum::<i64>() as f64 / values.len() as f64;
        ((worth * self.share) as i64).min(now.money[self.seat])
    }

    fn guess(&mut self, message: &Json) -> ModernArtState {
        self.tracker.sample(message, |n| self.random.below(n))
    }

    /// Cards are played at random, and nobody bids, so each painting stays with its seller.
    fn play_out(&mut self, mut state: ModernArtState, round: usize) -> ModernArtState {
        while state.round == round && state.to_act().is_some() {
            let legal = state.legal();
            let action = match legal.last() {
                Some(Action::Offer(_)) => legal[self.random.below(legal.len())],
                _ => legal[0],
            };
            state.apply(action).expect("a legal action");
        }
        state
    }
}

/// Count up to `most` while the clock allows, and always to one.
fn until(deadline: Instant, most: usize) -> impl Iterator<Item = usize> {
    (0..).take_while(move |&done| done == 0 || (done < most && Instant::now() < deadline))
}

/// A linear congruential generator, as the standard library has none to seed.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut bot: Option<Box<dyn Bot>> = None;
    for line in std::io::stdin().lines() {
        let received = Instant::now();
        let message = Json::parse(&line?)?;
        let mut reply = vec![("id", message["id"].clone())];
        match message["type"].text() {
            "start" => {
                bot = Some(match message["game"].text() {
                    "blokus" => Box::new(BlokusBot::new(&message)),
                    _ => Box::new(ModernArtBot::new(&message)),
                });
                reply.push(("reuse", Json::Bool(true)));
            }
            "act" => {
                let seconds = message["move_ms"].number() / 1000.0 * SHARE_OF_THE_CLOCK;
                let bot = bot.as_mut().ok_or("an act came before any start")?;
                let (action, note) = bot.act(&message, received + Duration::from_secs_f64(seconds));
                reply.push(("action", action));
                reply.extend(note.map(|note| ("note", Json::Text(note))));
            }
            _ => {}
        }
        if message["id"] != Json::Null {
            println!("{}", Json::object(reply));
        }
    }
    Ok(())
}
