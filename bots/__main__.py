"""`python -m harness.bots NAME [--effort N]` is what `builtin:NAME [--effort N]` runs."""

import gc
import os
import sys

from harness.sdk import run

from .launch import makers

any_game, by_game = makers(sys.argv[1], int(sys.argv[3]) if sys.argv[2:] else None)
gc.set_threshold(20_000)  # A decision makes many small values, and next to no cycles.
run(any_game, **by_game)
os._exit(0)  # There is nothing to save, and freeing every cached move takes a while.
