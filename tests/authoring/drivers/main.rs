//! Takes the searching bot's place, and lets test_kit_rules.py drive the rules beside it.

pub mod blokus;
pub mod json;
pub mod modern_art;

use blokus::{BlokusState, Move};
use json::Json;
use modern_art::{cards_from_json, Action, Card, ModernArtState, Tracker};

fn list<T>(items: &[T], convert: impl Fn(&T) -> Json) -> Json {
    Json::Array(items.iter().map(convert).collect())
}

fn numbers(items: &[i64]) -> Json {
    list(items, |&number| number.into())
}

fn cards(items: &[Card]) -> Json {
    list(items, |c| (c.artist as i64 * 5 + c.auction as i64).into())
}

fn seat(asked: Option<usize>) -> Json {
    asked.map_or(Json::Null, |seat| (seat as i64).into())
}

fn perft(state: &BlokusState, depth: i64) -> i64 {
    if depth == 1 {
        return state.legal().len() as i64;
    }
    let below = |tried| {
        let mut next = state.clone();
        next.apply(tried).unwrap();
        perft(&next, depth - 1)
    };
    state.legal().into_iter().map(below).sum()
}

fn report_board(state: &BlokusState) -> Json {
    let of_color = |color: usize| {
        Json::Array(vec![
            state.points[color].into(),
            Json::Bool(state.out[color]),
            i64::from(state.free_cells(color).count()).into(),
            i64::from(state.open_corners(color).count()).into(),
        ])
    };
    let colors = (0..state.colors).map(of_color).collect();
    Json::object([
        ("seat", seat(state.to_act())),
        ("color", (state.color as i64).into()),
        ("legal", list(&state.legal(), |m| Json::Text(m.text()))),
        ("colors", Json::Array(colors)),
        ("scores", numbers(&state.scores())),
        ("key", Json::Text(state.key().to_string())),
    ])
}

fn report_table(state: &ModernArtState) -> Json {
    Json::object([
        ("seat", seat(state.to_act())),
        ("legal", list(&state.legal(), |action| action.to_json())),
        ("scores", numbers(state.scores())),
        ("hands", list(&state.hands, |hand| cards(hand))),
        ("deck", cards(&state.deck)),
        ("paintings", list(&state.paintings, |own| numbers(own))),
        ("tiles", list(&state.tiles, |row| numbers(row))),
        ("key", Json::Text(state.key().to_string())),
    ])
}

fn read_action(json: &Json) -> Action {
    match json["type"].text() {
        "pass" => Action::Pass,
        "buy" => Action::Buy,
        "bid" => Action::Bid(json["amount"].integer()),
        "price" => Action::Price(json["amount"].integer()),
        _ => Action::Offer(Card::from_json(json)),
    }
}

#[derive(Default)]
struct Driver {
    board: Option<BlokusState>,
    table: Option<ModernArtState>,
    tracker: Option<Tracker>,
    draws: usize,
}

impl Driver {
    fn answer(&mut self, request: &Json) -> Result<Json, String> {
        let number = |name: &str| request[name].integer() as usize;
        let (options, view) = (&request["options"], &request["view"]);
        Ok(match request["type"].text() {
            "perft" => perft(self.board.as_ref().unwrap(), request["depth"].integer()).into(),
            "board" => report_board(
                self.board
                    .insert(BlokusState::new(number("players"), options)),
            ),
            "view" => {
                let state =
                    BlokusState::from_view(number("players"), options, view, number("color"));
                report_board(self.board.insert(state))
            }
            "move" => {
                let board = self.board.as_mut().unwrap();
                board.apply(Move::parse(request["action"].text())?)?;
                report_board(board)
            }
            "start" => cards(&self.tracker.insert(Tracker::new(request)).unseen),
            "table" => {
                let deck = cards_from_json(&request["deck"]);
                let mut table = ModernArtState::new(number("players"), options, deck);
                table.start_round(0);
                report_table(self.table.insert(table))
            }
            "act" => {
                let tracker = self.tracker.as_mut().unwrap();
                tracker.observe(&request["events"]);
                let sample = tracker.sample(request, |bound| {
                    self.draws += 7919;
                    self.draws % bound
                });
                report_table(self.table.insert(sample))
            }
            _ => {
                let table = self.table.as_mut().unwrap();
                table.apply(read_action(&request["action"]))?;
                report_table(table)
            }
        })
    }
}

fn main() {
    let mut driver = Driver::default();
    for line in std::io::stdin().lines() {
        let request = Json::parse(&line.unwrap()).unwrap();
        println!("{}", driver.answer(&request).unwrap_or(Json::Null));
    }
}
