"""Plays at random, through the SDK."""

from harness.sdk import Bot, run


class Dice(Bot):
    def act(self, decision):
        return self.random.choice(decision.legal)


run(Dice)
