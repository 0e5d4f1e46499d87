name: pupil
command: bot.py
games: [modern_art]
