command: node bot.js
games: [blokus]
params:  # The bot is sent these, and `harness tune` finds better values for those with a range.
  nodes: 2000  # How many positions it values for a move, if the clock allows.
  width: {value: 10, min: 2, max: 40}
  corner: {value: 0.1, min: -0.5, max: 1.0}
  room: {value: 0.1, min: 0.0, max: 0.5}
