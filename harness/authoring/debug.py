"""Asks a bot the questions of a stored match again."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from harness.errors import UsageError
from harness.execution.jobs import Workplace
from harness.games import Action, Event, IllegalAction, State
from harness.match.players import Answer
from harness.match.protocol import BotFault, as_plain, encode, forfeit_event, read_reply
from harness.match.records import MatchRecord, stand_in_from
from harness.match.replay import messages, steps
from harness.versions.snapshot import Snapshot

_NO_CLOCK_MICROS = 10**15


class Rerun(NamedTuple):
    """Which of a match's decisions to ask for again."""

    record: MatchRecord
    seat: int | None  # None until `choose_seat` has chosen.
    until: int | None  # The last decision to ask for, or None for all.
    on_clock: bool = False  # Whether the match's time limits apply.


class RerunDecision(NamedTuple):
    """One decision, as it was played in the match (`then`) and as the bot answers `now`."""

    decision: int
    then: Action = None  # None where the bot faulted in the stored match.
    now: Action = None
    note: str | None = None
    fault: tuple[str, str] | None = None  # Its kind and its message.
    micros: int = 0  # How long the reply took, now and in the match.
    micros_then: int = 0


def choose_seat(record: MatchRecord, seat: int | None, bot: str | None) -> int:
    """Return `seat`, or if that is None, the only seat that can be meant.

    That is the only one of the bot's seats that faulted, or else the bot's only seat. A `bot` of
    None means any. Raises UsageError if there is no such seat, or several.
    """
    bots = record.spec.bots
    if seat is None:
        candidates = [number for number, name in enumerate(bots) if bot in (None, name)]
        faulted = [fault.seat for fault in record.result.faults if fault.seat in candidates]
        likely = faulted or candidates
        if len(likely) == 1:
            return likely[0]
    elif seat < len(bots):
        return seat
    seats = ", ".join(f"{number} ({name})" for number, name in enumerate(bots))
    raise UsageError(f"choose a --seat: {seats}")


def lines_until(
    record: MatchRecord, seat: int, until: int | None
) -> list[tuple[bytes, int | None]]:
    """Return the lines that a seat was sent, up to decision `until`, each with its decision.

    `start` has decision 0, and `end` has None. Raises ReplayError if the record breaks the rules.
    """
    return [
        (encode(sent.message), sent.decision)
        for sent in messages(record)
        if sent.seat == seat and _is_within(sent.decision, until)
    ]


def _is_within(decision: int | None, until: int | None) -> bool:
    return until is None or (decision is not None and decision <= until)


def last_decision(lines: Iterable[tuple[bytes, int | None]]) -> int:
    """Return the last decision among a seat's lines, or 0 if they hold none."""
    return max((decision or 0 for _, decision in lines), default=0)


class RerunJob(NamedTuple):
    """The job of putting a seat's decisions to one of a pool's bots.

    The match goes on as stored, whatever the bot answers. A bot may remember its own moves. So
    after an answer that differs from the record, a new process takes over and is told the match so
    far.
    """

    name: str
    bot: Snapshot
    rerun: Rerun

    def run(self, workplace: Workplace) -> None:
        """Report the bot's stderr as it comes, and a `RerunDecision` for each answer or fault."""
        record, seat, _, _ = self.rerun
        assert seat is not None
        (start, _), *later = self._messages(seat)
        state_before = {step.decision + 1: step.state.copy() for step in steps(record)}
        events_so_far: list[Event] = []
        decision: int | None = 0
        try:
            session: _Session | None = _Session(workplace, self.name, start, self.rerun)
            end = None
            for message, decision in later:
                if decision is None:
                    end = message
                    break
                events_so_far += message["events"]
                if session is None:
                    session = _Session(workplace, self.name, start, self.rerun)
                    message["events"] = events_so_far
                answer = session.ask(message, message["move_ms"] + max(0, message["bank_ms"]))
                result = self._compare(answer, seat, decision, state_before[decision])
                workplace.report(result)
                if result.now != record.play.actions[decision - 1]:
                    session.close()
                    session = None
            if session:
                session.close(end)
        except BotFault as fault:
            workplace.supervisor.end_all()
            workplace.report(RerunDecision(decision or 0, fault=(fault.kind, fault.message)))

    def _compare(self, answer: Answer, seat: int, decision: int, state: State) -> RerunDecision:
        """Apply an answer to the state before its decision, and set it beside the stored move."""
        record = self.rerun.record
        reply = answer.reply
        fault = None
        try:
            now = state.apply(seat, reply.action)
        except IllegalAction as reason:
            now = reply.action
            illegal = BotFault.illegal(reply.action, reason, answer.line)
            fault = (illegal.kind, illegal.message)
        faulted_then = decision == stand_in_from(record.result)[seat]
        return RerunDecision(
            decision,
            then=None if faulted_then else record.play.actions[decision - 1],
            now=now,
            note=None if reply.note is None else reply.note_text(),
            fault=fault,
            micros=answer.micros,
            micros_then=record.play.micros[decision - 1],
        )

    def _messages(self, seat: int) -> list[tuple[dict[str, Any], int | None]]:
        """Return the seat's messages with no part omitted, each with its decision."""
        record, _, until, _ = self.rerun
        # The bot that forfeited is asked no further. Another is also asked what the stand-in was.
        forfeited_at = stand_in_from(record.result)[seat]
        if forfeited_at is not None and record.spec.bots[seat] == self.name.partition("@")[0]:
            until = forfeited_at if until is None else min(forfeited_at, until)
        to_send = [
            (as_plain(sent.message), sent.decision)
            for sent in messages(record, everything=True)
            if sent.seat == seat and _is_within(sent.decision, until)
        ]
        own_forfeit = forfeit_event(seat)
        for message, _ in to_send[1:]:
            message["events"] = [event for event in message["events"] if event != own_forfeit]
        # Another version gets its own parameters. The same version keeps the recorded ones, since
        # a tuning plays other values in each match under one label.
        if self.bot.label != record.spec.versions[seat]:
            start, _ = to_send[0]
            start.pop("params", None)
            if self.bot.manifest.values:
                start["params"] = self.bot.manifest.values
        return to_send


class _Session:
    """One process of the bot, which is sent only the parts of messages that it asks for."""

    def __init__(
        self, workplace: Workplace, name: str, start: dict[str, Any], rerun: Rerun
    ) -> None:
        self._supervisor = workplace.supervisor
        self._on_clock = rerun.on_clock
        self._omitted: list[str] = []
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
