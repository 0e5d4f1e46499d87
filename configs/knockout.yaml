# The best bots of each table go on, until one table is left.

bots:                           # In order of seeding, the favorite first.
  strong: builtin:strong --effort 1
  greedy: builtin:greedy
  collector: builtin:collector
  cautious: builtin:cautious
  bold: builtin:bold
  random: builtin:random

divisions:
  - game: modern_art
    players: 3
    format: knockout
    advance: 2                  # From each table.
    matches_per_bot: 18         # In each round.
