"""Matches in the terminal: a result, a list, and a replay."""

from collections.abc import Iterable, Iterator, Sequence

from harness.games.presenter import Line, Presenter, Span, seat_names
from harness.records import MatchRecord, MatchSpec
from harness.referee.replay import Step, presenter_of, steps
from harness.results.rows import StoredMatch
from harness.terminal.faults import fault_report
from harness.terminal.output import heading
from harness.terminal.tables import Figure, text_table


def presenter_for(spec: MatchSpec, tell_copies_apart: bool = True) -> Presenter:
    return presenter_of(spec.conditions, seat_names(spec.bots) if tell_copies_apart else spec.bots)


def result_lines(record: MatchRecord) -> list[Line]:
    result = record.result
    kinds = {fault.seat: fault.kind for fault in result.faults}
    notes = {seat: f"{kind}; a stand-in finished" for seat, kind in kinds.items()}
    rows = [
        [result.ranks[seat], bot, seat, result.scores[seat], notes.get(seat, "")]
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
        finish = (
            f"{match.ranks[seat]}. {match.bots[seat]} {match.scores[seat]}{kinds.get(seat, '')}"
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
                yield from ["", *self._table(step), ""]

    def each(self) -> list[list[Line]]:
        """By decision."""
        return [[*self._table(step), "", *self._narrate(step)] for step in steps(self._record)]

    def _table(self, step: Step) -> list[Line]:
        seats: Sequence[int] = range(len(self._record.spec.bots))
        views = {seat: step.state.view(seat) for seat in seats if self._sees(seat)}
        return self._presenter.table(views, [event for _, event in step.events])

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
                yield f"{step.decision:4}  {sentence}  [{timing}]"
        if step.note and self._sees(step.seat):
            yield [Span(f"      note: {step.note}", "cyan")]
