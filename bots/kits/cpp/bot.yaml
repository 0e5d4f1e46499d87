command: ./bot
build: g++ -std=c++17 -O2 -Wall -Wextra -o bot *.cpp
games: [blokus, modern_art]
params:  # The bot is sent these, and `harness tune` finds better values.
  share: {value: 0.5, min: 0.1, max: 1.2, game: modern_art}
