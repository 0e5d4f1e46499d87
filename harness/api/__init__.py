"""What scripts, the commands and the web pages call. `harness` itself exports the public part."""

from harness.api.experiments import compare, tune
from harness.api.playing import play_match, run_tournament
from harness.api.results import Match, MatchDecision, Results, open_results
from harness.authoring.compare import Comparison
from harness.authoring.tune import Tuning
from harness.errors import HarnessError, UsageError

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
