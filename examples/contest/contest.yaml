name: Games course
submissions: {folder: handins, aliases: names.csv}
time: {move: 1s, bank: 5s}
memory: 1GB
bots:
  greedy: builtin:greedy        # A yardstick, and one more player for a small class.
divisions:
  - {name: auction, game: modern_art, players: 3, matches_per_bot: 12}
  - {name: league, game: blokus, options: {variant: duo}, matches_per_bot: 12}
  - name: final
    game: blokus
    options: {variant: duo}
    format: knockout
    qualify: {from: league, top: 2}
    matches_per_bot: 4
overall: {auction: 2, league: 1, final: 1}
