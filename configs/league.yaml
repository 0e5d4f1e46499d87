# The example league: house bots only, so it needs nothing but Python.
#
#   harness tournament configs/league.yaml
#
# Only `bots` and `divisions` are required. Paths are relative to this file's folder.
# docs/config.md lists every key.

name: league
seed: 2026                      # Guessable. Among strangers, leave it out and a secret one is drawn.
database: ../results/league.db
time: {move: 1s, bank: 5s, startup: 10s}

bots:
  random: builtin:random
  greedy: builtin:greedy
  strong: builtin:strong --effort 1
  # These bots play only one game each, and sit out the other game's divisions.
  expander: builtin:expander
  blocker: builtin:blocker
  cautious: builtin:cautious
  bold: builtin:bold
  # Add your own: a folder with a bot.yaml, a file or a command line.
  # mine: ../mybot

divisions:                      # Each has its own leaderboard.
  - game: blokus
    players: 4
    matches_per_bot: 48         # At least; rounded up to whole balanced blocks.
  - game: blokus
    players: 3
    options: {opening: 0}       # The empty board. By default, each color's first piece is random.
    matches_per_bot: 36
  - name: blokus-duo
    game: blokus
    players: 2
    options: {variant: duo}
    matches_per_bot: 48
  - game: modern_art
    players: 3
    matches_per_bot: 72
  - game: modern_art
    players: 4
    matches_per_bot: 80
  - name: gallery
    game: modern_art
    players: 5
    options: {deck: boxed}
    time: {move: 500ms}
    matches_per_bot: 80
