# A .py file runs on the harness's own Python, which has the SDK.
command: bot.py
games: [blokus, modern_art]
params:  # The bot is sent these, and `harness tune` finds better values.
  share: {value: 0.5, min: 0.1, max: 1.2, game: modern_art}
