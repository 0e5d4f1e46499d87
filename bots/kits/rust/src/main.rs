//! A bot for both games: edit `play_blokus` and `play_modern_art`. protocol.md describes the
//! messages. `println!` is for replies; `eprintln!` goes to the match's log.

mod json;

use json::Json;

/// One seat in one match.
struct Bot {
    start: Json,
    random_state: u64,
    /// Shown beside the action in replays.
    note: Option<String>,
}

impl Bot {
    fn new(start: &Json) -> Self {
        Bot {
            start: start.clone(),
            random_state: start["seed"].integer() as u64,
            note: None,
        }
    }

    /// Any of the largest pieces that fit. A move is its cells, such as "a19,a20".
    fn play_blokus(&mut self, act: &Json) -> Json {
        let size = |cells: &Json| cells.text().split(',').count();
        let legal = act["legal"].items();
        let most = size(&legal[legal.len() - 1]); // The smallest come first.
        let largest: Vec<_> = legal.iter().filter(|cells| size(cells) == most).collect();
        self.note = Some(format!("one of {} largest moves", largest.len()));
        self.pick(&largest)
    }

    /// Sell any card, and pay up to a share of what a lot fetches if its artist comes second.
    fn play_modern_art(&mut self, act: &Json) -> Json {
        let phase = act["turn"]["phase"].text();
        if phase == "offer" || phase == "second_card" {
            let legal = act["legal"].items().iter();
            let offers: Vec<_> = legal.filter(|a| a["type"].text() == "offer").collect();
            return self.pick(&offers);
        }
        let (view, lot) = (&act["view"], &act["view"]["lot"]);
        let cards = lot["cards"].items();
        let tiles = view["tiles"][cards[0]["artist"].text()].items();
        let second_tile = self.start["facts"]["tile_values"].items()[1].integer();
        let each = tiles.iter().map(Json::integer).sum::<i64>() + second_tile;
        let share = match &self.start["params"]["share"] {
            Json::Null => 0.5,
            share => share.number(),
        };
        let worth = (each * cards.len() as i64) as f64;
        let limit = ((worth * share) as i64).min(view["money"].integer());
        let high_bid = lot["high_bid"].integer();
        self.note = Some(format!("would pay {limit}"));

        let plain = |kind: &str| Json::object([("type", kind.into())]);
        let with_amount = |kind: &str, amount: i64| {
            Json::object([("type", kind.into()), ("amount", amount.into())])
        };
        match phase {
            "set_price" => with_amount("price", limit),
            "fixed_price" if lot["price"].integer() <= limit => plain("buy"),
            "open" if high_bid < limit => with_amount("bid", high_bid + 1),
            "one_offer" | "sealed" if high_bid < limit => with_amount("bid", limit),
            _ => plain("pass"),
        }
    }

    /// A linear congruential generator, as the standard library has none to seed.
    fn pick(&mut self, items: &[&Json]) -> Json {
        let product = self.random_state.wrapping_mul(6364136223846793005);
        self.random_state = product.wrapping_add(1442695040888963407);
        items[(self.random_state >> 33) as usize % items.len()].clone()
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut bot = None;
    for line in std::io::stdin().lines() {
        let message = Json::parse(&line?)?;
        let mut reply = vec![("id", message["id"].clone())];
        match message["type"].text() {
            "start" => {
                bot = Some(Bot::new(&message));
                reply.push(("reuse", Json::Bool(true)));
            }
            "act" => {
                let bot = bot.as_mut().ok_or("an act came before any start")?;
                let action = match bot.start["game"].text() {
                    "blokus" => bot.play_blokus(&message),
                    _ => bot.play_modern_art(&message),
                };
                reply.push(("action", action));
                reply.extend(bot.note.take().map(|note| ("note", Json::Text(note))));
            }
            _ => {}
        }
        if message["id"] != Json::Null {
            println!("{}", Json::object(reply));
        }
    }
    Ok(())
}
