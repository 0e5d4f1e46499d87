command: ./target/release/bot
build: cargo build --release --offline --target-dir target
games: [blokus, modern_art]
