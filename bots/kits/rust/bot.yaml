command: ./target/release/bot
build: cargo build --release --offline --target-dir target
games: [blokus, modern_art]
params:  # The bot is sent these, and `harness tune` finds better values.
  share: {value: 0.5, min: 0.1, max: 1.2, game: modern_art}
