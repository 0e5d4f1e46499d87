"""The verdict of `harness compare` in plain words."""

from harness.games.presenter import Line
from harness.terminal.faults import fault_summary
from harness.terminal.output import heading
from harness.text import counted
from harness.tournament.compare import Comparison

_VERDICTS = {
    "better": "Better: {new} beats {old}.",
    "worse": "Worse: {new} is weaker than {old}.",
    "equal": "Equal: {new} and {old} differ by less than the margin of {margin:g}.",
    "undecided": "Undecided: these matches cannot tell how {new} compares with {old}.",
}


def comparison_lines(result: Comparison, players: int) -> list[Line]:
    verdict = _VERDICTS[result.verdict].format(new=result.new, old=result.old, margin=result.margin)
    lines = [heading(verdict)]
    if result.deals:
        new, old, (low, high) = result.new_results, result.old_results, result.interval
        direction = "higher" if result.effect >= 0 else "lower"
        lines += [
            f"It finishes {abs(result.effect) * (players - 1):.2f} places {direction} on average, "
            f"at tables of {players} against {', '.join(result.against)}.",
            f"With first place as 1 and last as 0, that is {new.place_score:.3f} to "
            f"{old.place_score:.3f}: an effect of {result.effect:+.3f}, "
            f"95% interval {low:+.4f} to {high:+.4f}.",
            f"It wins {new.win_rate:.0%} to {old.win_rate:.0%}, "
            f"and scores {new.mean_score:.1f} to {old.mean_score:.1f} in the game.",
        ]
    if needed := result.matches_to_decide:
        rounded = max(round(needed, 2 - len(str(needed))), result.matches + 1)
        lines.append(
            f"At this rate a verdict takes about {rounded:,} matches in all: "
            "raise --max-matches, or widen --margin."
        )
    if result.faults:
        lines.append("Where a bot forfeited, its score includes what a stand-in played.")
    played = f"{counted(result.matches, 'match')}, {counted(result.deals, 'deal')}"
    return [*lines, f"{played}, --seed {result.seed}", *fault_summary(result.faults.items())]
