"""Asks a bot the questions of a stored match again."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from harness.errors import UsageError
from harness.execution.jobs import Workplace
from harness.games import Action, Event, IllegalAction
from harness.match.players import Answer
from harness.match.protocol import BotFault, as_plain, encode, forfeit_event, read_reply
from harness.match.records import MatchRecord, stand_in_from
from harness.match.replay import messages, steps
from harness.versions.snapshot import Snapshot

_NO_CLOCK_MICROS = 10**15


class Rerun(NamedTuple):
    """Which of a match's decisions to ask for again."""

    record: MatchRecord
    seat: int | None
    until: int | None
    on_clock: bool = False


class RerunDecision(NamedTuple):
    decision: int
    then: Action = None  # None where the bot faulted in the stored match.
    now: Action = None
    note: str | None = None
    fault: tuple[str, str] | None = None  # Its kind and its message.
    micros: int = 0  # How long the reply took, now and in the match.
    micros_then: int = 0


def choose_seat(record: MatchRecord, seat: int | None, bot: str | None) -> int:
    """Choose the seat that was asked for, or else the one that can be meant."""
    bots = record.spec.bots
    candidates = [each for each, name in enumerate(bots) if bot in (None, name)]
    faulted = [fault.seat for fault in record.result.faults if fault.seat in candidates]
    if seat is None and len(likely := faulted or candidates) == 1:
        return likely[0]
    if seat is None or seat >= len(bots):
        seats = ", ".join(f"{each} ({name})" for each, name in enumerate(bots))
        raise UsageError(f"choose a --seat: {seats}")
    return seat


def lines_until(
    record: MatchRecord, seat: int, until: int | None
) -> list[tuple[bytes, int | None]]:
    """The lines that a seat was sent, up to that decision, each with its decision."""
    lines = [
        (encode(sent.message), sent.decision) for sent in messages(record) if sent.seat == seat
    ]
    if until is None:
        return lines
    return [
        (line, decision) for line, decision in lines if decision is not None and decision <= until
    ]


def last_decision(lines: Iterable[tuple[bytes, int | None]]) -> int:
    """The last decision among a seat's lines, or 0 if they hold none."""
    return max((decision or 0 for _, decision in lines), default=0)


class RerunJob(NamedTuple):
    """Puts a seat's decisions to one of a pool's bots, and reports its stderr and each answer.

    The match goes on as stored, whatever the bot answers. A bot may remember its own moves, so
    after one that was not played, a new process takes over and is told the whole match so far.
    """

    name: str
    bot: Snapshot
    rerun: Rerun

    def run(self, workplace: Workplace) -> None:
        record, seat, _, _ = self.rerun
        assert seat is not None
        start, *rest = self._messages(seat)
        before = {step.decision + 1: step.state.copy() for step in steps(record)}
        since = stand_in_from(record.result)[seat]
        session, events = None, list[Event]()
        decision: int | None = 0
        try:
            session = _Session(workplace, self.name, start[0], self.rerun)
            for message, decision in rest:
                events += message["events"]
                if session is None and decision:
                    session = _Session(workplace, self.name, start[0], self.rerun)
                    message["events"] = events
                if not (session and decision):
                    break
                limit_ms = message["move_ms"] + max(0, message["bank_ms"])
                answer = session.ask(message, limit_ms)
                reply, micros, line = answer.reply, answer.micros, answer.line
                try:
                    now, illegal = before[decision].apply(seat, reply.action), None
                except IllegalAction as reason:
                    now, illegal = reply.action, BotFault.illegal(reply.action, reason, line)
                played, micros_then = (
                    each[decision - 1] for each in (record.play.actions, record.play.micros)
                )
                then, note = None if decision == since else played, reply.note
                note = None if note is None else reply.note_text()
                workplace.report(
                    RerunDecision(decision, then, now, note, _plain(illegal), micros, micros_then)
                )
                if now != played:
                    session.close()
                    session = None
            if session:
                session.close(rest[-1][0] if rest and rest[-1][1] is None else None)
        except BotFault as fault:
            workplace.supervisor.end_all()
            workplace.report(RerunDecision(decision or 0, fault=_plain(fault)))

    def _messages(self, seat: int) -> list[tuple[dict[str, Any], int | None]]:
        """Give the seat's messages whole, each with its decision, and with this bot's values."""
        record, _, until, _ = self.rerun
        since, own_forfeit = stand_in_from(record.result)[seat], forfeit_event(seat)
        # Another bot is also asked what a stand-in decided.
        if since is not None and record.spec.bots[seat] == self.name.partition("@")[0]:
            until = since if until is None else min(since, until)
        found = [
            (as_plain(sent.message), sent.decision)
            for sent in messages(record, everything=True)
            if sent.seat == seat
            if until is None or (sent.decision is not None and sent.decision <= until)
        ]
        for message, _ in found[1:]:
            message["events"] = [event for event in message["events"] if event != own_forfeit]
        # A tuning's trial had other values in each match, under one label.
        if self.bot.label != record.spec.versions[seat]:
            start, values = found[0][0], self.bot.manifest.values
            start.pop("params", None)
            start.update({"params": values} if values else {})
        return found


def _plain(fault: BotFault | None) -> tuple[str, str] | None:
    return (fault.kind, fault.message) if fault else None


class _Session:
    """One process of the bot, which is sent only the parts of messages that it asks for."""

    def __init__(
        self, workplace: Workplace, name: str, start: dict[str, Any], rerun: Rerun
    ) -> None:
        self._supervisor, self._on_clock, self._omitted = (
            workplace.supervisor,
            rerun.on_clock,
            list[str](),
        )
        self._process = self._supervisor.seat(workplace.programs[name], new=True)
        self._process.pipes.log.listener = workplace.report
        startup_ms = rerun.record.spec.clocks_of(start["seat"]).startup_ms
        self._process.allow_for_saving(startup_ms)
        self._omitted = self.ask(start, startup_ms).reply.omitted()

    def _line(self, message: dict[str, Any]) -> bytes:
        return encode({key: value for key, value in message.items() if key not in self._omitted})

    def ask(self, message: dict[str, Any], limit_ms: int) -> Answer:
        process = self._process
        process.last_id += 1
        limit = limit_ms * 1000 if self._on_clock else _NO_CLOCK_MICROS
        line, micros = process.exchange(self._line(message | {"id": process.last_id}), limit)
        return Answer(read_reply(line, process.last_id, message["type"] == "act"), micros, line)

    def close(self, end: dict[str, Any] | None = None) -> None:
        if end:
            self._process.send_last(self._line(end), reuse=False)
        self._supervisor.release([self._process])
