"""What a Python bot imports. This package is public: see docs/sdk.md."""

import os
from typing import TYPE_CHECKING

from harness.sdk import loop
from harness.sdk.bot import Action, Bot, Decision
from harness.sdk.loop import Responder

__all__ = ["Action", "Bot", "Decision", "Responder", "run"]

if TYPE_CHECKING:
    from harness.sdk.loop import run
else:

    def __getattr__(name):
        if name != "run":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        # A bot that imports `run` will not write its own replies, so it can print from here on,
        # as it loads. One that uses only the forward model keeps its stdout.
        if os.environ.pop("HARNESS_BOT", None):
            loop.take_stdout()
        return loop.run
