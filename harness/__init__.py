"""A tournament harness for game-playing programs.

The public Python API is the names below, which docs/api.md describes; `harness.sdk`, for bots;
`harness.envs`, for training them; and `harness.games`, for adding a game. Everything else may
change between releases.
"""

from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = [
    "Comparison",
    "HarnessError",
    "Match",
    "MatchDecision",
    "Results",
    "Tuning",
    "UsageError",
    "compare",
    "open_results",
    "play_match",
    "run_tournament",
    "tune",
]

if TYPE_CHECKING:
    from harness.api import (
        Comparison,
        HarnessError,
        Match,
        MatchDecision,
        Results,
        Tuning,
        UsageError,
        compare,
        open_results,
        play_match,
        run_tournament,
        tune,
    )
else:
    # Every Python bot imports this package, and must neither wait for the rest nor need it.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from harness import api

        return getattr(api, name)

    def __dir__():
        return [*globals(), *__all__]
