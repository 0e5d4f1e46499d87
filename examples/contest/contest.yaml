name: Games course
submissions: {folder: handins, entrants: class.csv, aliases: class.csv}
time: {move: 1s, bank: 5s}
memory: 1GB
bots:
  random: builtin:random        # A yardstick, and one more player for a small class.
divisions:
  - {name: auction, game: modern_art, players: 3, matches_per_bot: 12}
  - {name: league, game: blokus, options: {variant: duo}, matches_per_bot: 12}
  - name: final
    game: blokus
    options: {variant: duo}
    format: knockout
    qualify: {from: league, top: 2}
    matches_per_bot: 4
overall: {auction: 30, league: 20, final: 10}
thresholds: [{division: league, beats: random, share: 50%, points: 40}]
