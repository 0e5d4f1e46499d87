"""Matches in the terminal: a result, a list and a replay."""

from collections.abc import Iterable, Iterator, Sequence

import click

from harness.cli.output.progress import fault_report
from harness.cli.output.terminal import Figure, heading, show, text_table
from harness.games.presenter import Line, Presenter, Span, seat_names, whole_number
from harness.match.records import MatchRecord, MatchSpec, with_odds
from harness.match.replay import presenter_of
from harness.match.scenes import Scene, has_true_numbers, scenes
from harness.storage.rows import StoredMatch


def presenter_for(spec: MatchSpec) -> Presenter:
    """Return the presenter of a match's game, which calls each seat by its bot's name."""
    return presenter_of(spec.conditions, seat_names(spec.bots))


def result_lines(record: MatchRecord, viewpoint: int | None = None) -> list[Line]:
    """Describe a match's result and its faults.

    `viewpoint` is a seat, or None to show everything. Of a rival's fault, a seat is shown only that
    the rival forfeited.
    """
    result = record.result
    known = [fault for fault in result.faults if viewpoint in (None, fault.seat)]
    reports: list[Line] = []
    for fault in known:
        reports += fault_report(fault, is_numbered=viewpoint is None)
    if record.unfinished:
        return ["The match is unfinished, so it has no result.", *reports]
    kinds = {fault.seat: fault.kind if fault in known else "forfeit" for fault in result.faults}
    rows = []
    for seat in _seats_by_rank(result.ranks):
        name = with_odds(record.spec.bots[seat], record.spec.odds_of(seat))
        remark = f"{kinds[seat]}; a stand-in finished" if seat in kinds else ""
        rows.append([result.ranks[seat], name, seat, result.scores[seat], remark])
    header = ["#", "bot", "seat", "score", "fault" if kinds else ""]
    return [*text_table(header, rows), *reports]


def _seats_by_rank(ranks: Sequence[int]) -> list[int]:
    return sorted(range(len(ranks)), key=lambda seat: ranks[seat])


def log_lines(record: MatchRecord, viewpoint: int | None = None) -> Iterator[Line]:
    """Yield what each bot wrote to stderr, or only the log of the seat `viewpoint`."""
    for seat, (bot, log) in enumerate(zip(record.spec.bots, record.play.logs, strict=False)):
        if log and viewpoint in (None, seat):
            yield heading(f"The log of {bot}, seat {seat}")
            yield from (f"  {line}" for line in log.expandtabs(4).splitlines())


def match_list(matches: Iterable[StoredMatch]) -> list[Line]:
    """Return a table with a row for each match."""
    rows = []
    for match in matches:
        kinds = {fault.seat: f" {fault.kind} (stand-in)" for fault in match.faults}
        names = [with_odds(bot, match.spec.odds_of(seat)) for seat, bot in enumerate(match.bots)]
        finish = (
            f"{match.ranks[seat]}. {names[seat]} {match.scores[seat]}{kinds.get(seat, '')}"
            for seat in _seats_by_rank(match.ranks)
        )
        result = ("void: " if match.void else "") + ", ".join(finish)
        rows.append([Figure(match.id), match.division.name, result, match.played_at or ""])
    return text_table(["id", "division", "result", "played"], rows)


class Narration:
    """A replay's text, with all secrets shown, or as one seat saw it."""

    def __init__(self, record: MatchRecord, seat: int | None) -> None:
        self._record = record
        self._seat = seat
        self._presenter = presenter_for(record.spec)
        self._forfeited: set[int] = set()
        self.noun = "Decision" if has_true_numbers(record, seat) else "Move"

    def whole(self) -> Iterator[Line]:
        """Yield the whole replay, with the position at each milestone and at the end."""
        presenter = self._presenter
        unshown_position: list[Line] = []
        if self.noun != "Decision":
            yield "The numbers count the moves that this seat heard of, and not the decisions."
        if self._record.spec.setup.opening:
            yield "The match starts from an opening out of a book."
        for number, scene in enumerate(scenes(self._record, presenter, self._seat)):
            yield from self._narrate(number, scene)
            unshown_position = ["", *self._position(scene), ""]
            if any(presenter.is_milestone(event) for _, event in scene.events):
                yield from unshown_position
                unshown_position = []
        yield from unshown_position

    def pages(self) -> list[list[Line]]:
        """Return a page for each scene, with its position and what happened in it."""
        return [
            [*self._position(scene), "", *self._narrate(number, scene)]
            for number, scene in enumerate(scenes(self._record, self._presenter, self._seat))
        ]

    def _position(self, scene: Scene) -> list[Line]:
        return self._presenter.position(scene.views, [event for _, event in scene.events])

    def _narrate(self, number: int, scene: Scene) -> Iterator[Line]:
        for fault in scene.faults:
            yield from fault_report(fault, is_numbered=self._seat is None)
        for _, event in scene.events:
            if event.get("type") == "forfeit":
                self._forfeited.add(event["seat"])
        # Only the scene's first sentence has the number and the timing.
        label = f"{number or '':4}"
        timing = self._timing(scene)
        for cause, sentence in scene.sentences(self._presenter):
            if cause and cause.get("type") == "forfeit":
                yield f"      {sentence}"
                continue
            yield f"{label}  {sentence}{timing}"
            label = " " * 4
            timing = ""
        if scene.answer and scene.answer.note:
            yield [Span(f"      note: {scene.answer.note}", "cyan")]

    def _timing(self, scene: Scene) -> str:
        if scene.is_inherited:
            return "  [from the earlier match]"
        if scene.answer and scene.answer.micros is not None:
            return f"  [{scene.answer.micros / 1000:,.1f} ms]"
        return "  [stand-in]" if scene.seat in self._forfeited else ""


def prompt(question: str) -> str:
    """Ask for a line of input. Raises click.Abort at Ctrl-C, or when the input ends."""
    return str(click.prompt(question, default="", show_default=False)).strip()


def step_through(narration: Narration) -> None:
    """Show a replay one scene at a time, until it ends or the user quits."""
    pages = narration.pages()
    last = len(pages) - 1
    index = 0
    while index <= last:
        click.clear()
        show(pages[index])
        keys = "Enter for the next, b for back, a number, q to quit"
        try:
            answer = prompt(f"{narration.noun} {index} of {last}. {keys}")
        except click.Abort:
            return
        if answer.lower() == "q":
            return
        number = whole_number(answer)
        if number is not None:
            index = min(number, last)
        elif answer.lower() == "b":
            index = max(0, index - 1)
        else:
            index += 1
