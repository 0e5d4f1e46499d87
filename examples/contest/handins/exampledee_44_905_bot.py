"""Lacks the module that it needs."""

from strategy import play

play()
