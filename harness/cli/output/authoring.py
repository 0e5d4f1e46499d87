"""What `check-bot`, `screen`, `compare`, `tune`, `history` and `debug` found, in words."""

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
from harness.contest.screening import Screening, describe_files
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
    """Describe one of `check-bot`'s checks, with any fault and how to fix it."""
    status = Span(finding.status.ljust(len(_INDENT)), _COLORS[finding.status], bold=True)
    detail = f" ({finding.detail})" if finding.detail else ""
    lines: list[Line] = [[status, Span(finding.title + detail)]]
    if finding.fault:
        for line in fault_report(finding.fault):
            lines.append(_INDENT + line if isinstance(line, str) else [Span(_INDENT), *line])
    if finding.fix:
        lines += _paragraph("", f"Fix: {finding.fix}", width=90)
    return lines


def _paragraph(label: str, text: str, width: int) -> list[str]:
    """Wrap and indent a text, with a label in the margin of its first line."""
    margin = label.ljust(len(_INDENT))
    return wrap(
        text, width, initial_indent=margin, subsequent_indent=_INDENT, break_on_hyphens=False
    )


def verdict_line(bot: str, findings: Sequence[Finding]) -> Line:
    """Say in one line how many checks a bot passed or failed."""
    statuses = [finding.status for finding in findings]
    warnings = f", with {counted(statuses.count('warn'), 'warning')}" if "warn" in statuses else ""
    if failures := statuses.count("FAIL"):
        return [Span(f"{bot} failed {counted(failures, 'check')}{warnings}.", "red", bold=True)]
    passes = counted(statuses.count("ok"), "check")
    return [Span(f"{bot} passed {passes}{warnings}.", "green", bold=True)]


def screening_lines(screenings: Sequence[Screening]) -> list[Line]:
    """Return a table of the screened bots, and then each one's problems, warnings and notes."""
    rows = [
        [
            screening.bot,
            screening.version or "",
            "passed" if screening.passed else "FAILED",
            len(screening.problems),
            len(screening.warnings),
            "unchanged" if screening.unchanged else "",
        ]
        for screening in screenings
    ]
    lines = text_table(["bot", "version", "result", "problems", "warnings", ""], rows)
    for screening in screenings:
        files = describe_files(screening.main, screening.left_out)
        notes = [files, *screening.remarks] if files else screening.remarks
        texts_by_label = {"FAIL": screening.problems, "warn": screening.warnings, "note": notes}
        if any(texts_by_label.values()):
            lines += ["", heading(screening.bot)]
        for label, texts in texts_by_label.items():
            for text in texts:
                lines += _paragraph(label, text, width=100)
    passed = sum(screening.passed for screening in screenings)
    return [*lines, "", f"{passed:,} of {counted(len(screenings), 'bot')} passed."]


def play_and_show(
    prepared: Prepared[ResultT], lines: Callable[[ResultT], list[Line]], as_json: bool
) -> ResultT:
    """Play an experiment, and print and return its result. `lines` puts the result in words.

    After an interruption, the result so far is printed to stderr. Raises HarnessError, once the
    result is printed, if the experiment could not finish.
    """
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
    """Describe a comparison: its verdict, what was played and any faults."""
    verdict, *rest = result.sentences()
    lines = [heading(verdict), *rest]
    if needed := result.matches_to_decide:
        to_two_digits = round(needed, 2 - len(str(needed)))
        rounded = max(to_two_digits, result.matches + 1)
        lines.append(
            f"At this rate a verdict takes about {rounded:,} matches in all: "
            "raise --max-matches, or widen --margin."
        )
    played = f"{counted(result.matches, 'match')}, {counted(result.deals, 'deal')}"
    return [*lines, f"{played}, --seed {result.seed}", *fault_summary(result.faults.items())]


def tuning_lines(result: Tuning) -> list[Line]:
    """Describe a tuning: the values found, their check on fresh deals, and how to use them."""
    verdict, *findings = result.sentences()
    rows = [
        [
            name,
            figure(param.start, "g"),
            figure(result.params[name], "g"),
            figure(param.min, "g"),
            figure(param.max, "g"),
            figure(param.influence, ".3f"),
        ]
        for name, param in result.details.items()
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
    """Describe a history, with a row for each revision."""
    verdict, *findings = result.sentences()
    rows = []
    for revision in result.revisions:
        interval = revision.elo_interval
        outcome = "cannot play" if revision.problem else revision.verdict
        rows.append(
            [
                revision.commit[:7],
                figure(revision.elo, "+z.0f"),
                Figure("{:+z.0f} to {:+z.0f}".format(*interval) if interval else "-"),
                figure(revision.change, "+z.0f"),
                outcome or "",
                shorten(revision.subject, 60),
            ]
        )
    lines = [heading(verdict), *findings, ""]
    lines += text_table(["commit", "Elo", "95% interval", "change", "verdict", "subject"], rows)
    for revision in result.revisions:
        if revision.problem:
            first, *rest = revision.problem.split("\n")
            lines += ["", f"{revision.commit[:7]} cannot play: {first}"]
            lines += [_INDENT + line for line in rest]
    matches = max((revision.matches for revision in result.revisions), default=0)
    faults = {revision.name: revision.faults for revision in result.revisions if revision.name}
    played = f"{counted(matches, 'match')} for each revision, --seed {result.seed}"
    return [*lines, "", played, *fault_summary(faults.items())]


def stderr_echo() -> Callable[[bytes], None]:
    """Return a function that copies a bot's stderr to ours, with control codes escaped."""
    decode = codecs.getincrementaldecoder("utf-8")(errors="replace").decode
    return lambda data: click.echo(printable_lines(decode(data)), err=True, nl=False)


def show_rerun(decisions: Iterable[RerunDecision]) -> bool:
    """Print each decision as it is made, and then a summary. Return False if the bot faulted."""
    asked = 0
    differing = []
    has_faulted = False
    for rerun in decisions:
        label = f"decision {rerun.decision}" if rerun.decision else "start-up"
        if rerun.decision:
            asked += 1
        before = f", was {rerun.micros_then / 1000:,.1f}" if rerun.micros_then else ""
        took = f" ({rerun.micros / 1000:,.1f} ms{before})"
        if rerun.fault:
            has_faulted = True
            kind, message = rerun.fault
            show([[Span(f"{label}: {kind}", "red", bold=True), Span(f": {message}")]])
        elif rerun.now == rerun.then:
            show([f"{label}: same, {json.dumps(rerun.now)}{took}"])
        else:
            differing.append(str(rerun.decision))
            then = "a fault" if rerun.then is None else json.dumps(rerun.then)
            change = f": was {then}, now {json.dumps(rerun.now)}{took}"
            show([[Span(f"{label}: differs", "yellow", bold=True), Span(change)]])
        if rerun.note:
            show([[Span(f"  note: {rerun.note}", "cyan")]])
    if differing:
        count = f"{len(differing)} of {counted(asked, 'decision')}"
        show([f"It now chooses differently in {count}, first at decision {differing[0]}."])
    elif not has_faulted:
        show([f"It makes the same choice in all {counted(asked, 'decision')}."])
    return not has_faulted
