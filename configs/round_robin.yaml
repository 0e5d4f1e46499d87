# Everyone plays everyone, equally often and in every seat. This is the default format.

bots:
  greedy: builtin:greedy
  collector: builtin:collector
  cautious: builtin:cautious
  bold: builtin:bold
  random: builtin:random

divisions:
  - game: modern_art
    players: 4
    format: round_robin
    matches_per_bot: 96
