"""What `check-bot`, `compare` and `debug` found, in words."""

import codecs
import json
from collections.abc import Callable, Iterable, Sequence
from textwrap import wrap

import click

from harness.authoring.checklist import Finding
from harness.authoring.compare import Comparison
from harness.authoring.debug import RerunDecision
from harness.cli.output.progress import fault_report, fault_summary
from harness.cli.output.terminal import heading, show
from harness.games.presenter import Line, Span
from harness.text import counted, printable_lines

_COLORS = {"ok": "green", "skip": None, "warn": "yellow", "FAIL": "red"}
_INDENT = " " * 6


def finding_lines(finding: Finding) -> list[Line]:
    status = Span(finding.status.ljust(len(_INDENT)), _COLORS[finding.status], bold=True)
    detail = f" ({finding.detail})" if finding.detail else ""
    lines: list[Line] = [[status, Span(finding.title + detail)]]
    for line in fault_report(finding.fault) if finding.fault else ():
        lines.append(_INDENT + line if isinstance(line, str) else [Span(_INDENT), *line])
    if finding.fix:
        lines += wrap(
            f"Fix: {finding.fix}",
            width=90,
            initial_indent=_INDENT,
            subsequent_indent=_INDENT,
            break_on_hyphens=False,
        )
    return lines


def verdict_line(bot: str, findings: Sequence[Finding]) -> Line:
    statuses = [finding.status for finding in findings]
    warnings = f", with {counted(statuses.count('warn'), 'warning')}" if "warn" in statuses else ""
    if failures := statuses.count("FAIL"):
        return [Span(f"{bot} failed {counted(failures, 'check')}{warnings}.", "red", bold=True)]
    passes = counted(statuses.count("ok"), "check")
    return [Span(f"{bot} passed {passes}{warnings}.", "green", bold=True)]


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


def stderr_echo() -> Callable[[bytes], None]:
    """Passes a bot's stderr on to ours, as plain text."""
    decode = codecs.getincrementaldecoder("utf-8")(errors="replace").decode
    return lambda data: click.echo(printable_lines(decode(data)), err=True, nl=False)


def show_rerun(thoughts: Iterable[RerunDecision]) -> bool:
    """Print each decision among the bot's own stderr. Returns whether the bot was sound."""
    asked, differing, sound = 0, [], True
    for thought in thoughts:
        label = f"decision {thought.decision}" if thought.decision else "start-up"
        asked += thought.decision > 0
        if thought.fault:
            sound = False
            show(
                [[Span(f"{label}: {thought.fault.kind}", "red", True), Span(f": {thought.fault}")]]
            )
        elif thought.now == thought.then:
            show([f"{label}: same, {json.dumps(thought.now)}"])
        else:
            differing.append(str(thought.decision))
            then = "a fault" if thought.then is None else json.dumps(thought.then)
            change = f": was {then}, now {json.dumps(thought.now)}"
            show([[Span(f"{label}: differs", "yellow", True), Span(change)]])
        if thought.note:
            show([[Span(f"  note: {thought.note}", "cyan")]])
    if differing:
        count = f"{len(differing)} of {counted(asked, 'decision')}"
        show([f"It now chooses differently in {count}, first at decision {differing[0]}."])
    elif sound:
        show([f"It makes the same choice in all {counted(asked, 'decision')}."])
    return sound
