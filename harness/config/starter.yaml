# Run this with `harness tournament`, and again whenever you change a bot.
# Paths are relative to this file's folder, and the results go into a .db file beside it.

time: {move: 1s, bank: 5s}
sandbox: false                  # Make it true before you run a stranger's bot.

bots:
  random: builtin:random
  greedy: builtin:greedy
  strong: builtin:strong --effort 1
  blocker: builtin:blocker      # Blokus only.
  bold: builtin:bold            # Modern Art only.
  # Yours: a folder made by `harness new-bot`, a .py or .js file, or a command line.
  # mine: mybot

divisions:                      # Each has its own leaderboard. `harness games` lists the options.
  - game: blokus
    players: 4
    matches_per_bot: 48
  - game: modern_art
    players: 4
    matches_per_bot: 96
