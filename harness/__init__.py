"""A tournament harness for game-playing programs.

The public Python API is the names below, which docs/api.md describes; `harness.sdk`, for bots;
`harness.envs`, for training them; and `harness.games`, for adding a game. Everything else may
change between releases.
"""

from typing import TYPE_CHECKING

__version__ = "0.1.0"
# Each public name, with the module that holds it.
_MODULE_OF = {
    "Comparison": "runs.comparison",
    "HarnessError": "errors",
    "Match": "api.matches",
    "MatchDecision": "api.matches",
    "Results": "api.results",
    "Tuning": "runs.tuning",
    "UsageError": "errors",
    "blunders": "api.blunders",
    "compare": "api.experiments",
    "history": "api.history",
    "open_results": "api.results",
    "play_match": "api.single_match",
    "run_tournament": "api.tournaments",
    "tune": "api.experiments",
}

if TYPE_CHECKING:
    from harness.api.blunders import blunders as blunders
    from harness.api.experiments import compare as compare
    from harness.api.experiments import tune as tune
    from harness.api.history import history as history
    from harness.api.matches import Match as Match
    from harness.api.matches import MatchDecision as MatchDecision
    from harness.api.results import Results as Results
    from harness.api.results import open_results as open_results
    from harness.api.single_match import play_match as play_match
    from harness.api.tournaments import run_tournament as run_tournament
    from harness.errors import HarnessError as HarnessError
    from harness.errors import UsageError as UsageError
    from harness.runs.comparison import Comparison as Comparison
    from harness.runs.tuning import Tuning as Tuning
else:
    __all__ = list(_MODULE_OF)

    # Names are imported on first use. Every Python bot imports this package for its SDK, and must
    # neither wait for the other modules nor need their dependencies.
    def __getattr__(name):
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)

    def __dir__():
        return [*globals(), *__all__]
