"""The bottom rung, for any game."""

from typing import Any

from harness.sdk import Action, Bot, Decision


class RandomBot(Bot):
    omit = ("events", "view")

    def act(self, decision: Decision[Any, Any]) -> Action:
        action = self.random.choice(decision.legal)
        if isinstance(action, dict) and "max" in action:
            return {**action, "amount": self.random.randint(action["amount"], action["max"])}
        return action
