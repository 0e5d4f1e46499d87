seed: 4
bots:
  greedy: builtin:greedy
  random: builtin:random
  ÿ 棋: {command: "echo 'a log' >&2; exit 3", games: blokus}
divisions:
  - {game: blokus, players: 2, options: {variant: duo}, format: knockout, matches_per_bot: 2}
  - {game: modern_art, players: 3, options: {double_payment: split}, matches_per_bot: 2}
