"""Plays as `builtin:greedy` does, and holds 300 MB, as a bot with a neural network might."""

from harness.bots.modern_art.simple import Greedy
from harness.sdk import run

WEIGHTS = b"w" * (300 << 20)

run(Greedy)
