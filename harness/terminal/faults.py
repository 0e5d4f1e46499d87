"""Faults in words."""

from collections.abc import Iterable, Mapping

from harness.games.presenter import Line, Span
from harness.records import Fault
from harness.terminal.output import heading
from harness.terminal.tables import text_table


def fault_report(fault: Fault, match: str = "") -> list[Line]:
    moment = f"decision {fault.decision}" if fault.decision else "start-up"
    where = ", ".join(filter(None, [match, f"seat {fault.seat}", moment]))
    lines: list[Line] = [
        [Span(f"{fault.kind}: {fault.bot}", "red", bold=True), Span(f", {where}")],
        f"  {fault.message}",
    ]
    if fault.line and fault.line not in fault.message:
        lines.append(f"  it wrote: {fault.line}")
    if fault.stalled:
        lines.append("  the machine was overloaded or stalled at the time")
    if fault.stderr:
        lines.append("  its stderr ends:")
        lines += [f"    {line}" for line in fault.stderr.expandtabs(4).split("\n")]
    return lines


def fault_summary(counts: Iterable[tuple[str, Mapping[str, int]]]) -> list[Line]:
    """From each bot's faults by kind. A bot may be listed more than once."""
    totals: dict[tuple[str, str], int] = {}
    for bot, kinds in counts:
        for kind, count in kinds.items():
            totals[bot, kind] = totals.get((bot, kind), 0) + count
    rows = [[*key, count] for key, count in sorted(totals.items())]
    return [heading("Faults"), *text_table(["bot", "kind", "count"], rows)] if rows else []
