"""Matches in the terminal: a result, a list and a replay."""

from collections.abc import Iterable, Iterator

import click

from harness.cli.output.progress import fault_report
from harness.cli.output.terminal import Figure, heading, show, text_table
from harness.games.presenter import Line, Presenter, Span, seat_names, whole_number
from harness.match.records import MatchRecord, MatchSpec, with_odds
from harness.match.replay import presenter_of
from harness.match.scenes import Scene, has_true_numbers, scenes
from harness.storage.rows import StoredMatch


def presenter_for(spec: MatchSpec) -> Presenter:
    return presenter_of(spec.conditions, seat_names(spec.bots))


def result_lines(record: MatchRecord, viewpoint: int | None = None) -> list[Line]:
    """Give the result and its faults. Of a rival's fault, a seat knows only that it forfeited."""
    result = record.result
    known = [fault for fault in result.faults if viewpoint in (None, fault.seat)]
    kinds = {fault.seat: fault.kind if fault in known else "forfeit" for fault in result.faults}
    notes = {seat: f"{kind}; a stand-in finished" for seat, kind in kinds.items()}
    reports = [
        line for fault in known for line in fault_report(fault, is_numbered=viewpoint is None)
    ]
    if record.unfinished:
        return ["The match is unfinished, so it has no result.", *reports]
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
    return [*text_table(header, sorted(rows, key=lambda row: row[0:3:2])), *reports]


def log_lines(record: MatchRecord, viewpoint: int | None = None) -> Iterator[Line]:
    for seat, (bot, log) in enumerate(zip(record.spec.bots, record.play.logs, strict=False)):
        if log and viewpoint in (None, seat):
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
        result = ("void: " if match.void else "") + ", ".join(finish)
        rows.append([Figure(match.id), match.division.name, result, match.played_at or ""])
    return text_table(["id", "division", "result", "played"], rows)


class Narration:
    """A replay's text, with all secrets shown, or as one seat saw it."""

    def __init__(self, record: MatchRecord, seat: int | None) -> None:
        self._record, self._seat = record, seat
        self._presenter = presenter_for(record.spec)
        self._forfeited: set[int] = set()
        self.noun = "Decision" if has_true_numbers(record, seat) else "Move"

    def whole(self) -> Iterator[Line]:
        presenter, table = self._presenter, list[Line]()
        if self.noun != "Decision":
            yield "The numbers count the moves that this seat heard of, and not the decisions."
        if self._record.spec.setup.opening:
            yield "The match starts from an opening out of a book."
        for number, scene in enumerate(scenes(self._record, presenter, self._seat)):
            yield from self._narrate(number, scene)
            table = ["", *self._position(scene), ""]
            if any(presenter.is_milestone(event) for _, event in scene.events):
                yield from table
                table = []
        yield from table

    def each(self) -> list[list[Line]]:
        """Give the text for each scene."""
        found = enumerate(scenes(self._record, self._presenter, self._seat))
        return [[*self._position(scene), "", *self._narrate(n, scene)] for n, scene in found]

    def _position(self, scene: Scene) -> list[Line]:
        return self._presenter.position(scene.views, [event for _, event in scene.events])

    def _narrate(self, number: int, scene: Scene) -> Iterator[Line]:
        for fault in scene.faults:
            yield from fault_report(fault, is_numbered=self._seat is None)
        self._forfeited.update(e["seat"] for _, e in scene.events if e.get("type") == "forfeit")
        answer, label = scene.answer, f"{number or '':4}"
        if scene.is_inherited:
            timing = "  [from the earlier match]"
        elif answer and answer.micros is not None:
            timing = f"  [{answer.micros / 1000:,.1f} ms]"
        else:
            timing = "  [stand-in]" if scene.seat in self._forfeited else ""
        for event, sentence in scene.sentences(self._presenter):
            if event and event.get("type") == "forfeit":
                yield f"      {sentence}"
                continue
            yield f"{label}  {sentence}{timing}"
            label, timing = " " * 4, ""
        if answer and answer.note:
            yield [Span(f"      note: {answer.note}", "cyan")]


def prompt(question: str) -> str:
    """Ask for a line. It raises click.Abort at Ctrl-C, or when the input ends."""
    return str(click.prompt(question, default="", show_default=False)).strip()


def step_through(narration: Narration) -> None:
    pages, noun = narration.each(), narration.noun
    index, last = 0, len(pages) - 1
    while index <= last:
        click.clear()
        show(pages[index])
        try:
            answer = prompt(
                f"{noun} {index} of {last}. Enter for the next, b for back, a number, q to quit"
            )
        except click.Abort:
            return
        if answer.lower() == "q":
            return
        if (number := whole_number(answer)) is not None:
            index = min(number, last)
        else:
            index = max(0, index - 1) if answer.lower() == "b" else index + 1
