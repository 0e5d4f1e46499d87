"""Plays matches in which the caller holds one seat, and answers for it whenever it likes.

A pool calls its guests, but a learner wants to be the one who calls. So the pool is run by a
thread, and the learner's seat is a guest that waits on a queue. Only one of the two threads works
at a time. Bots thus get what they get in any match: a worker, clocks, limits and clean-up.
"""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from queue import SimpleQueue

from harness.api.lineups import AnyBot
from harness.api.matches import Match
from harness.api.settings import MatchSettings
from harness.errors import HarnessError, UsageError
from harness.execution.executor import Executor
from harness.execution.frames import Batch
from harness.execution.lineup import Guest, Lineup
from harness.execution.pool import Pool
from harness.games.failures import as_harness_errors
from harness.match.players import Answer, ExitInfo
from harness.match.protocol import Act, AnyAct, AnyEnd, AnyStart, BotFault, Reply
from harness.match.records import MatchSpec
from harness.reporter import Reporter
from harness.text import counted

_TICK_SECONDS = 0.25


class _Closed(BaseException):
    """Ends the thread in the middle of a match. No handler of bots' errors catches it."""


class LearnerSeat:
    """The caller's seat in one match. To the referee, it is a player."""

    def __init__(self, spec: MatchSpec, number: int, omit: Sequence[str]) -> None:
        self.spec, self.number, self._omit = spec, number, omit
        self.to_learner = SimpleQueue[AnyAct | Match | BaseException]()
        self.to_referee = SimpleQueue[Reply | BotFault | _Closed]()

    def wait(self) -> AnyAct | Match:
        """Get the seat's next decision, or the match once it is over."""
        news = self.to_learner.get()
        if isinstance(news, BaseException):
            raise news
        return news

    def ask(self, message: AnyStart | AnyAct, limit_micros: int) -> Answer:
        """Pass a decision to the learner, and wait for its reply. Raises its BotFault, if any."""
        if not isinstance(message, Act):
            return Answer(Reply(message.id, omit=[*self._omit]))
        self.to_learner.put(message)
        reply = self.to_referee.get()
        if isinstance(reply, BaseException):
            raise reply
        return Answer(reply)

    def finish(self, message: AnyEnd, reuse: bool) -> None:
        """Do nothing, since the learner is given the whole match instead."""

    def stop(self) -> ExitInfo:
        """Return no exit status, since the learner has no process."""
        return ExitInfo()


class Opponents:
    """The bots that a learner plays. Their processes start with its first match."""

    _latest: LearnerSeat  # In the match that was begun last.
    _playing: LearnerSeat  # In the one that the thread has got to.

    def __init__(self, settings: MatchSettings, game: str, bots: Sequence[AnyBot]) -> None:
        self._settings = settings
        self._lineup = self._next_lineup = self._with_learner(bots)
        self.conditions = settings.conditions(game, len(bots) + 1, self._lineup.manifests)
        self._thread: threading.Thread | None = None
        self._pid = os.getpid()  # Of the process that has the thread.

    def __getstate__(self) -> dict[str, object]:
        """Leave out what a thread that has ended left behind."""
        left_behind = ("_latest", "_playing", "_seats")
        return {name: value for name, value in vars(self).items() if name not in left_behind}

    @property
    def are_running(self) -> bool:
        """Whether a match has been begun since the last `close`."""
        return self._thread is not None

    def change(self, bots: Sequence[AnyBot]) -> None:
        """Seat these bots from the next match on, or raise UsageError and change nothing."""
        players = self.conditions.players
        if len(bots) != players - 1:
            seats = counted(players - 1, "opponent")
            raise UsageError(f"this environment has {seats}, not {len(bots)}")
        lineup = self._with_learner(bots)
        self._settings.conditions_continuing(self.conditions, None, players, lineup.manifests)
        self._next_lineup = lineup

    def begin(self, seed: str, number: int, omit: Sequence[str]) -> LearnerSeat:
        """Begin a match with the learner in that seat, and the others after it in their order."""
        if self._next_lineup is not self._lineup:
            self.close()
            self._lineup = self._next_lineup
        names = self._lineup.names[-number:] + self._lineup.names[:-number]
        seat = LearnerSeat(self._lineup.match_spec(self.conditions, names, seed), number, omit)
        if self._thread and self._pid == os.getpid():  # A forked copy has lost the thread.
            # If the last match is not over, a stand-in finishes it, and the bots stay alive.
            self._latest.to_referee.put(BotFault("crash", "the environment was reset"))
        else:
            self._seats = SimpleQueue[LearnerSeat | None]()
            self._closing = False
            self._pid = os.getpid()
            self._thread = threading.Thread(target=self._serve, daemon=True)
            self._thread.start()
        self._latest = seat
        self._seats.put(seat)
        return seat

    def close(self) -> None:
        """End the bots' processes, and wait until they have gone."""
        thread, self._thread = self._thread, None
        if thread and self._pid == os.getpid():
            self._closing = True
            self._latest.to_referee.put(_Closed())
            self._seats.put(None)
            if thread is not threading.current_thread():  # The garbage collector runs in any.
                thread.join()

    def _with_learner(self, bots: Sequence[AnyBot]) -> Lineup:
        learner = Guest("learner", "in-process", self._seat_in_play)
        return self._settings.lineup([learner, *bots], Reporter())

    def _seat_in_play(self) -> LearnerSeat:
        return self._playing

    def _serve(self) -> None:
        """Play each match that is begun. After an error, the next one gets a new pool."""
        with suppress(_Closed):
            while seat := self._seats.get():
                try:
                    opened = self._settings.pool(self._lineup, Executor(1), Reporter(), reuse=True)
                    with as_harness_errors(), opened as pool:
                        while seat:
                            self._playing = seat
                            seat.to_learner.put(self._play(pool, seat.spec))
                            seat = self._seats.get()
                    return
                except Exception as error:
                    if not seat:
                        raise
                    seat.to_learner.put(error)

    def _play(self, pool: Pool, spec: MatchSpec) -> Match:
        pool.submit(Batch([spec], pool.batch_seconds, once=True))
        while not (returned := pool.collect(_TICK_SECONDS)):
            if self._closing:
                raise _Closed
        ((_, result),) = returned
        for warning in result.warnings:
            Reporter().warn(warning)
        if not result.matches:
            raise HarnessError(result.error or "the worker that ran the opponents has died")
        (match,) = result.matches
        return Match.of(match.record(spec))
