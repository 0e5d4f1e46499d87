# Each Modern Art house bot against three copies of greedy. docs/house-bots-modern-art.md has the
# result.
seed: 90210
database: ../../results/strength-modern-art.db
time: {move: 10s}  # So that a slow machine cuts no search short.
bots:
  random: builtin:random
  cautious: builtin:cautious
  bold: builtin:bold
  collector: builtin:collector
  strong-1: builtin:strong --effort 1
  strong: builtin:strong
  greedy: builtin:greedy
divisions:
  - game: modern_art
    format: gauntlet
    challengers: [random, cautious, bold, collector, strong-1, strong]
    matches_per_bot: 200
