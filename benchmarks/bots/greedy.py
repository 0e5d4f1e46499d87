"""Plays as `builtin:greedy` does, but is started as any user's SDK bot is."""

from harness.bots.modern_art.simple import Greedy
from harness.sdk import run

run(Greedy)
