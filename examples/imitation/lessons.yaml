# The matches that the policy learns from. With copies of `strong` alone, it would never see
# what to do about a weaker bidder.
seed: 1
bots:
  strong: builtin:strong --effort 1
  greedy: builtin:greedy
  bold: builtin:bold
divisions:
  - {game: modern_art, players: 4, matches_per_bot: 200}
