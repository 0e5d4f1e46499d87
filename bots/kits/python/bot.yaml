# A .py file runs on the harness's own Python, which has the SDK.
command: bot.py
games: [blokus, modern_art]
