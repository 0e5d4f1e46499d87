"""What `blunders` and `check-bot --positions` found, in words."""

from collections.abc import Sequence

from harness.authoring.blunders.findings import Analysis, Finding
from harness.authoring.blunders.suite import Retest
from harness.cli.output.progress import fault_report
from harness.cli.output.terminal import Figure, figure, heading, text_table
from harness.games.presenter import Line, Span
from harness.text import counted


def analysis_lines(analysis: Analysis, findings: Sequence[Finding]) -> list[Line]:
    if not analysis.matches:
        return [f"{analysis.bot} has no lost match to look through; --all takes its wins too."]
    matches = counted(len(analysis.matches), "match")
    effort = (
        f"{analysis.judge} differs at {analysis.differences:,} of "
        f"{counted(analysis.decisions, 'decision')}. "
        f"{counted(analysis.playouts, 'playout')}, --seed {analysis.seed}"
    )
    if not findings:
        return [
            heading(f"No blunder of {analysis.bot}'s stands out from noise in {matches}."),
            effort,
        ]
    lines = [heading(f"{analysis.bot} made {counted(len(findings), 'blunder')} in {matches}.")]
    lines += _blunder_table(findings)
    for column, totals in (("phase", analysis.phases), ("kind", analysis.kinds)):
        rows = [[each[column], each["blunders"], figure(each["loss"], ",.1f")] for each in totals]
        lines += ["", *text_table([column, "blunders", "loss"], rows)]
    return [*lines, "", "A loss is in points of its lead over its rivals' mean score.", effort]


def marked_lines(findings: Sequence[Finding]) -> list[Line]:
    """End a replay with its blunders, if it has any."""
    return ["", heading("Blunders"), *_blunder_table(findings)] if findings else []


def _blunder_table(findings: Sequence[Finding]) -> list[Line]:
    rows = [
        [
            Figure(each.blunder.match or "-"),
            Figure(each.blunder.decision),
            figure(each.blunder.loss, ".1f"),
            Figure("{:.1f} to {:.1f}".format(*each.blunder.loss_interval)),
            each.describe(each.blunder.played),
            each.describe(each.blunder.better),
        ]
        for each in findings
    ]
    return text_table(["match", "decision", "loss", "99% interval", "played", "better"], rows)


def retest_lines(bot: str, results: Sequence[Retest]) -> list[Line]:
    rows = [
        [
            Figure(each.finding.blunder.match or "-"),
            Figure(each.finding.blunder.decision),
            "mended" if each.is_mended else "FAIL",
            figure(each.finding.blunder.loss, ".1f"),
            figure(each.loss, ".1f"),
            each.fault.kind if each.fault else each.finding.describe(each.answer),
            each.finding.describe(each.finding.blunder.better),
        ]
        for each in results
    ]
    header = ["match", "decision", "result", "lost", "now loses", "now plays", "the judge's"]
    lines = [*text_table(header, rows), ""] if rows else []
    faults = [each.fault for each in results if each.fault]
    lines += fault_report(faults[0]) if faults else []
    failures = sum(not each.is_mended for each in results)
    verdict = f"{bot} still makes {failures:,} of {counted(len(results), 'saved blunder')}"
    verdict += f", counting {counted(len(faults), 'fault')}." if faults else "."
    return [*lines, [Span(verdict, "red" if failures else "green", bold=True)]]
