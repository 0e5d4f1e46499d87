command: ./target/release/bot
build: cargo build --release --offline --target-dir target
games: [blokus, modern_art]
params:  # The bot is sent these, and `harness tune` finds better values for those with a range.
  nodes: 50000  # How many Blokus positions it values for a move, if the clock allows.
  width: {value: 10, min: 2, max: 40, game: blokus}
  corner: {value: 0.1, min: -0.5, max: 1.0, game: blokus}
  room: {value: 0.1, min: 0.0, max: 0.5, game: blokus}
  playouts: 1000  # How many Modern Art rounds it plays out for a decision, if the clock allows.
  share: {value: 0.7, min: 0.1, max: 1.2, game: modern_art}
