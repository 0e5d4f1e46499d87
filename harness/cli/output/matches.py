"""Matches in the terminal: a result, a list, a replay, and a seat for a person."""

from collections.abc import Iterable, Iterator, Sequence

import click
from msgspec.structs import asdict

from harness.cli.output.progress import fault_report
from harness.cli.output.terminal import Figure, heading, show, text_table
from harness.games.presenter import Line, Presenter, Span, seat_names, whole_number
from harness.match.players import Answer, ExitInfo
from harness.match.protocol import AnyAct, AnyEnd, AnyStart, Reply, Start
from harness.match.records import MatchRecord, MatchSpec, with_odds
from harness.match.replay import Step, presenter_of, steps
from harness.storage.rows import StoredMatch


def presenter_for(spec: MatchSpec) -> Presenter:
    return presenter_of(spec.conditions, seat_names(spec.bots))


def result_lines(record: MatchRecord) -> list[Line]:
    result = record.result
    kinds = {fault.seat: fault.kind for fault in result.faults}
    notes = {seat: f"{kind}; a stand-in finished" for seat, kind in kinds.items()}
    rows = [
        [
            result.ranks[seat],
            with_odds(bot, record.spec.odds_of(seat)),
            seat,
            result.scores[seat],
            notes.get(seat, ""),
        ]
        for seat, bot in enumerate(record.spec.bots)
    ]
    header = ["#", "bot", "seat", "score", "fault" if kinds else ""]
    reports = [line for fault in result.faults for line in fault_report(fault)]
    return [*text_table(header, sorted(rows, key=lambda row: row[0:3:2])), *reports]


def log_lines(record: MatchRecord) -> Iterator[Line]:
    for seat, (bot, log) in enumerate(zip(record.spec.bots, record.play.logs, strict=False)):
        if log:
            yield heading(f"The log of {bot}, seat {seat}")
            yield from (f"  {line}" for line in log.expandtabs(4).splitlines())


def match_list(matches: Iterable[StoredMatch]) -> list[Line]:
    rows = []
    for match in matches:
        kinds = {fault.seat: f" {fault.kind} (stand-in)" for fault in match.faults}
        order = sorted(range(len(match.ranks)), key=match.ranks.__getitem__)
        names = [with_odds(bot, match.spec.odds_of(seat)) for seat, bot in enumerate(match.bots)]
        finish = (
            f"{match.ranks[seat]}. {names[seat]} {match.scores[seat]}{kinds.get(seat, '')}"
            for seat in order
        )
        rows.append([Figure(match.id), match.division.name, ", ".join(finish)])
    return text_table(["id", "division", "result"], rows)


class Scenes:
    """A replay's text, with all secrets shown, or as one seat saw it."""

    def __init__(self, record: MatchRecord, seat: int | None) -> None:
        self._record, self._seat = record, seat
        self._presenter = presenter_for(record.spec)

    def whole(self) -> Iterator[Line]:
        last = len(self._record.play.seats)
        for step in steps(self._record):
            yield from self._narrate(step)
            if step.decision == last or any(
                self._presenter.is_milestone(e) for _, e in step.events
            ):
                yield from ["", *self._position(step), ""]

    def each(self) -> list[list[Line]]:
        """Give the text for each decision."""
        return [[*self._position(step), "", *self._narrate(step)] for step in steps(self._record)]

    def _position(self, step: Step) -> list[Line]:
        seats: Sequence[int] = range(len(self._record.spec.bots))
        views = {seat: step.state.view(seat) for seat in seats if self._sees(seat)}
        return self._presenter.position(views, [event for _, event in step.events])

    def _sees(self, seat: int | None) -> bool:
        return seat is None or self._seat in (None, seat)

    def _narrate(self, step: Step) -> Iterator[Line]:
        presenter = self._presenter
        sentences = [presenter.narrate(event) for only, event in step.events if self._sees(only)]
        if step.seat is not None and not sentences:
            sentences = [f"{presenter.names[step.seat]} decides in secret"]
        for fault in step.faults:
            yield from fault_report(fault)
        for index, sentence in enumerate(sentences):
            if index or step.seat is None:
                yield f"      {sentence}"
            else:
                timing = "stand-in" if step.by_stand_in else f"{step.micros / 1000:,.1f} ms"
                if step.decision <= len(self._record.spec.setup.history):
                    timing = "from the earlier match"
                yield f"{step.decision:4}  {sentence}  [{timing}]"
        if step.note and self._sees(step.seat):
            yield [Span(f"      note: {step.note}", "cyan")]


class TerminalDialog:
    def show(self, lines: Sequence[Line]) -> None:
        show(lines)

    def ask(self, prompt: str) -> str:
        return str(click.prompt(prompt, default="", show_default=False)).strip()


class Person:
    """A person at the terminal. They get a bot's messages and no more, and are not on the clock."""

    def __init__(self, presenter: Presenter, seat: int) -> None:
        self._presenter, self._seat = presenter, seat

    def ask(self, message: AnyStart | AnyAct, limit_micros: int) -> Answer:
        if isinstance(message, Start):
            return Answer(Reply(message.id))
        self._narrate(message)
        action = self._presenter.choose(asdict(message), self._seat, TerminalDialog())
        return Answer(Reply(message.id, action))

    def finish(self, message: AnyEnd, reuse: bool) -> None:
        self._narrate(message)

    def _narrate(self, message: AnyAct | AnyEnd) -> None:
        show(["", *map(self._presenter.narrate, message.events or ()), ""])

    def stop(self) -> ExitInfo:
        return ExitInfo()


def step_through(scenes: Sequence[Sequence[Line]]) -> None:
    index, last = 0, len(scenes) - 1
    while index <= last:
        click.clear()
        show(scenes[index])
        try:
            answer = TerminalDialog().ask(
                f"Decision {index} of {last}. Enter for the next, b for back, a number, q to quit"
            )
        except click.Abort:
            return
        if answer.lower() == "q":
            return
        if (number := whole_number(answer)) is not None:
            index = min(number, last)
        else:
            index = max(0, index - 1) if answer.lower() == "b" else index + 1
