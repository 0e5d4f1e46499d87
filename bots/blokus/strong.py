"""The top rung for Blokus."""

from harness.sdk.blokus import BlokusBot, BlokusDecision

from .evaluation import rank


class Strong(BlokusBot):
    omit = ("events", "legal")

    def __init__(self, effort: int = 5) -> None:
        self.effort = effort

    def act(self, decision: BlokusDecision) -> str:
        return rank(self.state(decision), self.seat, 60 * self.effort)[0][1].text
