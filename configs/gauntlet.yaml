# One challenger plays all the other bots, which meet only at the challenger's tables.

bots:
  strong: builtin:strong --effort 1
  greedy: builtin:greedy
  expander: builtin:expander
  blocker: builtin:blocker

divisions:
  - game: blokus
    players: 3
    options: {opening: 1}
    format: gauntlet
    challengers: [strong]       # By default, the first bot.
    matches_per_bot: 36         # For each challenger.
