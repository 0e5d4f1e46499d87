# Plays the tables whose results tell the most about the order, and stops once the order is settled.

bots:
  strong: builtin:strong --effort 1
  greedy: builtin:greedy
  collector: builtin:collector
  cautious: builtin:cautious
  bold: builtin:bold
  random: builtin:random

divisions:
  - game: modern_art
    players: 3
    format: ladder
    top: 2                      # Only these places need settling.
    matches_per_bot: 200        # A cap on the average for each bot.
