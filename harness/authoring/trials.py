"""Plays a bot before the real referee, and watches what passes between them."""

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from harness.authoring.scenarios import Scenario
from harness.authoring.sparring import SparringPartner, kinds_of_decision
from harness.authoring.surprises import Surprise, unknown_message, with_surprises
from harness.errors import UsageError
from harness.games import Action
from harness.processes.bot_process import EXIT_GRACE_SECONDS, BotProcess
from harness.processes.cores import claim_cores
from harness.processes.program import Program
from harness.processes.supervisor import Supervisor
from harness.protocol.replies import BotFault, read_reply
from harness.records import Fault, MatchRecord, MatchSpec
from harness.referee.channel import Channel, Remains
from harness.referee.match import Referee
from harness.seeds import derive

# A busy machine may slow one exit down, but waiting for every one would make the check slow.
_CHANCES_TO_EXIT = 2


@contextmanager
def on_match_cores(count: int) -> Iterator[None]:
    """Bots started within get as many cores as in a real match, so that their times hold."""
    with ExitStack() as claims:
        if cores := claim_cores(count, claims):
            claims.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
            os.sched_setaffinity(0, cores)
        yield


class Trial(NamedTuple):
    scenario: Scenario
    deal: int
    record: MatchRecord
    fault: Fault | None
    offers_reuse: bool
    startup_micros: int
    asked: set[str]  # The kinds of decision that the bot met.
    asked_of_others: set[str]

    def decisions(self) -> list[tuple[Action, int]]:
        """The bot's own actions, each with its microseconds."""
        play = self.record.play
        rows = zip(play.seats, play.actions, play.micros, strict=True)
        return [(action, micros) for seat, action, micros in rows if seat == self.scenario.seat]


class _Watched:
    """The bot's channel for one match."""

    def __init__(self, process: BotProcess, surprises: Collection[Surprise]) -> None:
        self._process, self._surprises = process, surprises
        self.last_id = process.last_id
        self.startup_micros = 0
        self.offers_reuse = False
        self.asked: set[str] = set()
        self.remains = Remains()
        self._failed_start: BotFault | None = None

    def connect(self) -> Channel:
        # The referee would give a reused process that fails a fresh start, and hide the failure.
        if self._failed_start:
            raise self._failed_start
        return self

    def exchange(self, line: bytes, limit_micros: int) -> tuple[bytes, int]:
        message = json.decode(line)
        self.asked |= kinds_of_decision(message)
        if message["type"] == "start":
            return self._start(self._disguised(line), limit_micros)
        answer = self._process.exchange(self._disguised(line), limit_micros)
        if Surprise.QUESTIONS in self._surprises:
            self.last_id += 1
            reply, _ = self._process.exchange(unknown_message(id=self.last_id), limit_micros)
            read_reply(reply, self.last_id, needs_action=False)
        return answer

    def _start(self, line: bytes, limit_micros: int) -> tuple[bytes, int]:
        try:
            reply, self.startup_micros = self._process.exchange(line, limit_micros)
            read_reply(reply, self.last_id, needs_action=False)
        except BotFault as fault:
            self._failed_start = fault
            raise
        return reply, self.startup_micros

    def _disguised(self, line: bytes) -> bytes:
        return with_surprises(json.decode(line), self._surprises) if self._surprises else line

    def finish(self, line: bytes, reuse: bool) -> None:
        self.offers_reuse, self._process.last_id = reuse, self.last_id
        self._process.finish(self._disguised(line), reuse)

    def stop(self) -> Remains:
        self.remains = self._process.stop()
        return self.remains


class Examiner:
    def __init__(self, program: Program, version: str, supervisor: Supervisor, seed: str) -> None:
        self._program, self._version = program, version
        self._supervisor, self._seed = supervisor, seed
        # How each process took the end of its input: None if it went on running.
        self.exits: list[Remains | None] = []

    def play(self, scenario: Scenario, deal: int, surprises: Collection[Surprise] = ()) -> Trial:
        with self.new_process() as process:
            return self.play_in(process, scenario, deal, surprises)

    @contextmanager
    def new_process(self) -> Iterator[BotProcess]:
        try:
            process = self._supervisor.seat(self._program)
        except BotFault as fault:
            raise UsageError(f"bot {self._program.name}: {fault.message}") from None
        yield process
        if not process.ended and self.exits != [None] * _CHANCES_TO_EXIT:
            process.ask_to_exit()
            exited = process.await_exit(monotonic() + EXIT_GRACE_SECONDS)
            self.exits.append(process.stop() if exited else None)
        process.end()

    def play_in(
        self,
        process: BotProcess,
        scenario: Scenario,
        deal: int,
        surprises: Collection[Surprise] = (),
    ) -> Trial:
        seats, bot = range(scenario.conditions.players), _Watched(process, surprises)
        quitter = (scenario.seat + 1) % len(seats) if Surprise.FORFEIT in surprises else None
        rivals = {seat: SparringPartner(seat == quitter) for seat in seats if seat != scenario.seat}
        spec = MatchSpec(
            scenario.conditions,
            tuple(f"rival-{seat}" if seat in rivals else self._program.name for seat in seats),
            tuple("sparring" if seat in rivals else self._version for seat in seats),
            derive(self._seed, deal),
        )
        record = Referee(spec, lambda seat: rivals.get(seat) or bot.connect()).run()
        record.play.logs.extend("" if s in rivals else process.pipes.log.take() for s in seats)
        fault = next((fault for fault in record.result.faults if fault.seat == scenario.seat), None)
        return Trial(
            scenario,
            deal,
            record,
            fault and replace(fault, stderr=bot.remains.stderr),
            bot.offers_reuse,
            bot.startup_micros,
            bot.asked,
            {kind for rival in rivals.values() for kind in rival.asked},
        )
