"""The weakest house bot, which plays any game."""

from typing import Any

from harness.sdk import Action, Bot, Decision


class RandomBot(Bot):
    """Plays at random."""

    omit = ("events", "view")

    def act(self, decision: Decision[Any, Any]) -> Action:
        """Choose any legal action, with any amount in its range if it takes one."""
        action = self.random.choice(decision.legal)
        if isinstance(action, dict) and "max" in action:
            return {**action, "amount": self.random.randint(action["amount"], action["max"])}
        return action
