"""What `check-bot`, `compare`, `tune`, `history` and `debug` found, in words."""

import codecs
import json
from collections.abc import Callable, Iterable, Sequence
from textwrap import wrap

import click

from harness.api.experiments import Prepared
from harness.authoring.checklist import Finding
from harness.authoring.debug import RerunDecision
from harness.cli.output.progress import Console, fault_report, fault_summary
from harness.cli.output.terminal import Figure, figure, heading, path_argument, show, text_table
from harness.contest.screening import Screening, what_ran
from harness.errors import HarnessError
from harness.games.presenter import Line, Span
from harness.runs.comparison import Comparison
from harness.runs.experiment import ResultT
from harness.runs.history import History
from harness.runs.tuning import Tuning
from harness.storage.record_files import to_json
from harness.text import counted, printable_lines, shorten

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


def screening_lines(found: Sequence[Screening]) -> list[Line]:
    rows = [
        [
            *(each.bot, each.version or "", "passed" if each.passed else "FAILED"),
            *(len(each.problems), len(each.warnings), "unchanged" if each.unchanged else ""),
        ]
        for each in found
    ]
    lines = text_table(["bot", "version", "result", "problems", "warnings", ""], rows)
    for each in found:
        notes = [*filter(None, [what_ran(each.main, each.left_out)]), *each.remarks]
        kinds = {"FAIL": each.problems, "warn": each.warnings, "note": notes}
        lines += ["", heading(each.bot)] if any(kinds.values()) else []
        for kind, texts in kinds.items():
            for text in texts:
                lines += wrap(
                    text,
                    100,
                    initial_indent=kind.ljust(len(_INDENT)),
                    subsequent_indent=_INDENT,
                    break_on_hyphens=False,
                )
    return [
        *lines,
        "",
        f"{sum(each.passed for each in found):,} of {counted(len(found), 'bot')} passed.",
    ]


def play_and_show(
    prepared: Prepared[ResultT], lines: Callable[[ResultT], list[Line]], as_json: bool
) -> ResultT:
    """Play an experiment, and show its result, even if it is interrupted or fails."""
    database = prepared.settings.database
    try:
        with Console(estimated=True) as console:
            result = prepared.play(console)
    except KeyboardInterrupt as interrupt:
        show(lines(prepared.experiment.result_so_far()), err=True)
        if database:
            interrupt.add_note("Run the same command to go on.")
        raise
    show([to_json(result)] if as_json else lines(result))
    if database:
        where = f"{path_argument(database)} --division {prepared.experiment.stored_as}"
        show([f"To look at the matches: harness matches {where}"], err=True)
    if prepared.experiment.failure:
        raise HarnessError(prepared.experiment.failure)
    return result


def comparison_lines(result: Comparison) -> list[Line]:
    verdict, *rest = result.sentences()
    lines = [heading(verdict), *rest]
    if needed := result.matches_to_decide:
        rounded = max(round(needed, 2 - len(str(needed))), result.matches + 1)
        lines.append(
            f"At this rate a verdict takes about {rounded:,} matches in all: "
            "raise --max-matches, or widen --margin."
        )
    played = f"{counted(result.matches, 'match')}, {counted(result.deals, 'deal')}"
    return [*lines, f"{played}, --seed {result.seed}", *fault_summary(result.faults.items())]


def tuning_lines(result: Tuning) -> list[Line]:
    verdict, *findings = result.sentences()
    rows = [
        [
            name,
            *(
                figure(number, "g")
                for number in (each.start, result.params[name], each.min, each.max)
            ),
            figure(each.influence, ".3f"),
        ]
        for name, each in result.details.items()
    ]
    lines = [heading(verdict)]
    lines += text_table(["parameter", "start", "tuned", "min", "max", "influence"], rows)
    lines += findings
    faults = list(result.faults.items())
    if check := result.check:
        lines += ["", heading(f"The check, on {counted(check.deals, 'fresh deal')}")]
        lines += [*check.sentences(), ""]
        faults += check.faults.items()
    if result.written_to:
        lines.append(f"The tuned values are now in {result.written_to}")
    else:
        lines.append(f"To play the tuned values, follow the bot with @{result.setting}")
    played = f"{counted(result.matches, 'match')}, --seed {result.seed}"
    return [*lines, played, *fault_summary(faults)]


def history_lines(result: History) -> list[Line]:
    verdict, *findings = result.sentences()
    rows = [
        [
            each.commit[:7],
            figure(each.elo, "+z.0f"),
            Figure("{:+z.0f} to {:+z.0f}".format(*each.elo_interval) if each.elo_interval else "-"),
            figure(each.change, "+z.0f"),
            "cannot play" if each.problem else each.verdict or "",
            shorten(each.subject, 60),
        ]
        for each in result.revisions
    ]
    lines = [heading(verdict), *findings, ""]
    lines += text_table(["commit", "Elo", "95% interval", "change", "verdict", "subject"], rows)
    for each in result.revisions:
        if each.problem:
            first, *rest = each.problem.split("\n")
            lines += ["", f"{each.commit[:7]} cannot play: {first}"]
            lines += [_INDENT + line for line in rest]
    matches = max((each.matches for each in result.revisions), default=0)
    faults = {each.name: each.faults for each in result.revisions if each.name}
    played = f"{counted(matches, 'match')} for each revision, --seed {result.seed}"
    return [*lines, "", played, *fault_summary(faults.items())]


def stderr_echo() -> Callable[[bytes], None]:
    """Passes a bot's stderr on to ours, as plain text."""
    decode = codecs.getincrementaldecoder("utf-8")(errors="replace").decode
    return lambda data: click.echo(printable_lines(decode(data)), err=True, nl=False)


def show_rerun(decisions: Iterable[RerunDecision]) -> bool:
    """Print each decision among the bot's own stderr. Returns whether the bot was sound."""
    asked, differing, sound = 0, [], True
    for rerun in decisions:
        label = f"decision {rerun.decision}" if rerun.decision else "start-up"
        asked += rerun.decision > 0
        before = f", was {rerun.micros_then / 1000:,.1f}" if rerun.micros_then else ""
        took = f" ({rerun.micros / 1000:,.1f} ms{before})"
        if rerun.fault:
            sound = False
            kind, message = rerun.fault
            show([[Span(f"{label}: {kind}", "red", True), Span(f": {message}")]])
        elif rerun.now == rerun.then:
            show([f"{label}: same, {json.dumps(rerun.now)}{took}"])
        else:
            differing.append(str(rerun.decision))
            then = "a fault" if rerun.then is None else json.dumps(rerun.then)
            change = f": was {then}, now {json.dumps(rerun.now)}{took}"
            show([[Span(f"{label}: differs", "yellow", True), Span(change)]])
        if rerun.note:
            show([[Span(f"  note: {rerun.note}", "cyan")]])
    if differing:
        count = f"{len(differing)} of {counted(asked, 'decision')}"
        show([f"It now chooses differently in {count}, first at decision {differing[0]}."])
    elif sound:
        show([f"It makes the same choice in all {counted(asked, 'decision')}."])
    return sound
