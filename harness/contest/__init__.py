"""What a contest adds to a tournament, from a platform's download to its gradebook.

In the order in which they are used:

- `downloads` lists the hand-ins, and `entrants` matches them with the `class_list`.
- `hand_ins` picks each entrant's hand-in, and `reading` turns it into a bot. That takes
  `unpacking`, `layout`, `programs`, `recipes`, `unused` and `packages`.
- `admission` decides which version plays, and `screening` checks every bot in full. Both have the
  bots built and started by `examination`.
- `grading` sets up the closing run, `standings` adds up the points, and `gradebook` writes them.
- `aliases` and `masking` keep real names off the public pages, and `verification` audits results.
"""
