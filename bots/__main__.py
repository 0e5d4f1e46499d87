"""`python -m harness.bots NAME [--effort N]` is what `builtin:NAME [--effort N]` runs."""

import sys

from harness.sdk import run

from .launch import makers

any_game, by_game = makers(sys.argv[1], int(sys.argv[3]) if sys.argv[2:] else None)
run(any_game, **by_game)
