# builtin:strong against Pentobi at Duo. It needs pentobi-gtp on the PATH.
seed: 58213
database: ../../results/strength-pentobi.db
time: {move: 10s}  # So that a slow machine cuts no search short.
bots:
  strong: builtin:strong
  pentobi-3: gtp:pentobi-gtp --level 3 --quiet --nobook --noresign
  pentobi-4: gtp:pentobi-gtp --level 4 --quiet --nobook --noresign
  pentobi-5: gtp:pentobi-gtp --level 5 --quiet --nobook --noresign
divisions:
  - {game: blokus, options: {variant: duo, opening: 2}, format: gauntlet, matches_per_bot: 180}
