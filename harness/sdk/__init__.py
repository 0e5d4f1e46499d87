"""What a Python bot imports. This package is public: see docs/sdk.md."""

from harness.sdk.bot import Action, Bot, Decision
from harness.sdk.loop import Responder, run

__all__ = ["Action", "Bot", "Decision", "Responder", "run"]
