command: node bot.js
games: [blokus, modern_art]
