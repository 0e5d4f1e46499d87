"""What `check-bot` found, in words."""

from collections.abc import Sequence
from textwrap import wrap

from harness.authoring.checklist import Finding
from harness.games.presenter import Line, Span
from harness.terminal.faults import fault_report
from harness.text import counted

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
