"""What `blunders` and `check-bot --positions` found, in words."""

from collections.abc import Sequence

from harness.authoring.blunders.findings import Analysis, Finding
from harness.authoring.blunders.suite import Retest
from harness.cli.output.progress import fault_report
from harness.cli.output.terminal import Figure, figure, heading, text_table
from harness.games.presenter import Line, Span
from harness.text import counted


def analysis_lines(analysis: Analysis, findings: Sequence[Finding]) -> list[Line]:
    """Describe a bot's blunders, with their totals by phase and by kind."""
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
        rows = [[row[column], row["blunders"], figure(row["loss"], ",.1f")] for row in totals]
        lines += ["", *text_table([column, "blunders", "loss"], rows)]
    return [*lines, "", "A loss is in points of its lead over its rivals' mean score.", effort]


def marked_lines(findings: Sequence[Finding]) -> list[Line]:
    """Return the table of blunders that ends a replay, or nothing if there are none."""
    return ["", heading("Blunders"), *_blunder_table(findings)] if findings else []


def _blunder_table(findings: Sequence[Finding]) -> list[Line]:
    rows = []
    for finding in findings:
        blunder = finding.blunder
        low, high = blunder.loss_interval
        rows.append(
            [
                Figure(blunder.match or "-"),
                Figure(blunder.decision),
                figure(blunder.loss, ".1f"),
                Figure(f"{low:.1f} to {high:.1f}"),
                finding.describe(blunder.played),
                finding.describe(blunder.better),
            ]
        )
    return text_table(["match", "decision", "loss", "99% interval", "played", "better"], rows)


def _retest_row(retest: Retest) -> list[str]:
    finding = retest.finding
    return [
        Figure(finding.blunder.match or "-"),
        Figure(finding.blunder.decision),
        "mended" if retest.is_mended else "FAIL",
        figure(finding.blunder.loss, ".1f"),
        figure(retest.loss, ".1f"),
        retest.fault.kind if retest.fault else finding.describe(retest.answer),
        finding.describe(finding.blunder.better),
    ]


def retest_lines(bot: str, retests: Sequence[Retest]) -> list[Line]:
    """Describe how a bot now answers each saved blunder's position, and its first fault."""
    header = ["match", "decision", "result", "lost", "now loses", "now plays", "the judge's"]
    lines = [*text_table(header, map(_retest_row, retests)), ""] if retests else []
    faults = [retest.fault for retest in retests if retest.fault]
    if faults:
        lines += fault_report(faults[0])
    failures = sum(not retest.is_mended for retest in retests)
    verdict = f"{bot} still makes {failures:,} of {counted(len(retests), 'saved blunder')}"
    verdict += f", counting {counted(len(faults), 'fault')}." if faults else "."
    return [*lines, [Span(verdict, "red" if failures else "green", bold=True)]]
