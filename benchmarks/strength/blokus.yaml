# Each Blokus house bot against three copies of greedy. docs/house-bots-blokus.md has the result.
seed: 58213
database: ../../results/strength-blokus.db
time: {move: 10s}  # So that a slow machine cuts no search short.
bots:
  random: builtin:random
  expander: builtin:expander
  blocker: builtin:blocker
  strong-1: builtin:strong --effort 1
  strong: builtin:strong
  greedy: builtin:greedy
divisions:
  - game: blokus
    options: {opening: 2}
    format: gauntlet
    challengers: [random, expander, blocker, strong-1, strong]
    matches_per_bot: 200
