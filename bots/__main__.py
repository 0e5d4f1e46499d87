"""`python -m harness.bots NAME [--effort N]` is what `builtin:NAME [--effort N]` runs."""

import gc
import os
import sys

from harness.sdk import run

from .launch import makers

name, *flags = sys.argv[1:]
effort = int(flags[1]) if flags else None
any_game, by_game = makers(name, effort)
gc.set_threshold(20_000)  # A decision makes many small values, and next to no cycles.
run(any_game, **by_game)
os._exit(0)  # There is nothing to save, and freeing every cached move takes a while.
