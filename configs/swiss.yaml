# In each round, bots with similar points meet. Nobody is eliminated.

bots:
  strong: builtin:strong --effort 1
  greedy: builtin:greedy
  expander: builtin:expander
  blocker: builtin:blocker
  random: builtin:random
  random-too: builtin:random

divisions:
  - game: blokus
    players: 2
    options: {variant: duo, opening: 1}
    format: swiss
    rounds: 4
    matches_per_bot: 32         # Over all the rounds.
