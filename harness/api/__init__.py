"""What scripts, the commands and the web pages call. `harness` itself exports the public part."""

from harness.api.playing import compare, play_match, run_tournament
from harness.api.results import Match, MatchDecision, Results, open_results
from harness.authoring.compare import Comparison
from harness.errors import HarnessError, UsageError

__all__ = [
    "Comparison",
    "HarnessError",
    "Match",
    "MatchDecision",
    "Results",
    "UsageError",
    "compare",
    "open_results",
    "play_match",
    "run_tournament",
]
