"""The trial matches of `harness check-bot`: their settings, opponents and surprises.

A trial plays the bot under the real referee, and watches the messages between the two.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from enum import Enum
from time import monotonic
from typing import Any, NamedTuple

from msgspec import Raw
from msgspec.structs import replace

from harness.errors import UsageError
from harness.games import Action, Option, Options, find_game
from harness.match.players import Answer, ExitInfo
from harness.match.protocol import (
    Act,
    AnyAct,
    AnyEnd,
    AnyStart,
    BotFault,
    Reply,
    Start,
    as_plain,
    encode,
    read_reply,
)
from harness.match.records import Conditions, Fault, MatchRecord, MatchSetup, MatchSpec
from harness.match.referee import Referee, play
from harness.processes.bot_process import BotProcess, Program
from harness.processes.supervisor import Supervisor
from harness.seeds import Stream, derive
from harness.versions.advice import advise
from harness.versions.manifest import Variants
from harness.versions.snapshot import Snapshot


class Scenario(NamedTuple):
    """The conditions of a trial match, and the seat that the bot takes in it."""

    title: str
    conditions: Conditions
    seat: int


def scenarios_of(usual: Conditions, claimed: Variants, fixed: Collection[str]) -> list[Scenario]:
    """List what a bot claims to play: every table size, then each option that is not `fixed`.

    Each scenario changes one option of the `usual` conditions, or only the number of players.
    """
    game = find_game(usual.game)

    def claimed_sizes(options: Options) -> list[int]:
        return [n for n in game.table_sizes(options) if n in claimed.players or not claimed.players]

    scenarios = [
        Scenario(f"{players} players", replace(usual, players=players), players - 1)
        for players in claimed_sizes(usual.options)
    ]
    for name, option in game.options.items():
        if name in fixed:
            continue
        for value in claimed.options.get(name) or _other_values(option):
            options = usual.options | {name: value}
            sizes = claimed_sizes(options)
            if options == usual.options or not sizes:
                continue
            default = game.default_players(options)
            players = default if default in sizes else sizes[-1]
            conditions = replace(usual, players=players, options=options)
            scenarios.append(Scenario(f"{name}={value}", conditions, len(scenarios) % players))
    return scenarios


def _other_values(option: Option) -> list[int | str]:
    """Return an option's values besides the first. Of a range, take a low one and the highest."""
    values = option.values
    if isinstance(values, range):
        return [*sorted({values[len(values) // 5], values[-1]} - {values[0]})]
    return list(values[1:])


class Surprise(Enum):
    """Something that the protocol tells a bot to expect, but that few matches hold."""

    FORFEIT = "a forfeit event"
    FIELDS = "unknown fields"
    EVENTS = "unknown events"
    NOTICES = "unknown messages without an id"
    QUESTIONS = "unknown messages with an id"


_UNKNOWN = "from_the_future"
# Raw, to keep the line ASCII as the protocol promises.
_CONTENT = Raw(rb'{"text":"caf\u00e9 \"1\\2\"\n","list":[-1,true,null,[],{}]}')
_PARTS_WITH_FIELDS = ("facts", "turn", "view")


def _unknown_message(**fields: int) -> bytes:
    return encode({"type": _UNKNOWN, **fields, _UNKNOWN: _CONTENT})


def _with_surprises(message: dict[str, Any], surprises: Collection[Surprise]) -> bytes:
    """Encode a message with the surprises added. An unknown message comes as a line before it."""
    message = dict(message)
    if Surprise.FIELDS in surprises:
        message |= {
            name: _with_unknown_field(message[name])
            for name in _PARTS_WITH_FIELDS
            if name in message
        }
        if "events" in message:
            message["events"] = list(map(_with_unknown_field, message["events"]))
        message = _with_unknown_field(message)
    if Surprise.EVENTS in surprises and "events" in message:
        message["events"] = [{"type": _UNKNOWN}, *message["events"], {"type": _UNKNOWN}]
    if Surprise.NOTICES in surprises and message["type"] != "start":
        return _unknown_message() + encode(message)
    return encode(message)


def _with_unknown_field(fields: dict[str, Any]) -> dict[str, Any]:
    """Add an unknown field to an object, keeping `type` and `id` first and `legal` last."""
    first = {name: fields[name] for name in ("type", "id") if name in fields}
    return first | {_UNKNOWN: _CONTENT} | fields


def _kinds_of_decision(message: AnyAct) -> set[str]:
    """Return the strings in a `turn`, such as its phase. Numbers are too varied to be kinds."""
    return {value for value in message.turn.values() if isinstance(value, str)}


class _SparringPartner:
    """An opponent that needs no process. It plays at random, or forfeits when first asked."""

    def __init__(self, forfeits: bool) -> None:
        self._forfeits = forfeits
        self.asked: set[str] = set()

    def ask(self, message: AnyStart | AnyAct, limit_micros: int) -> Answer:
        if isinstance(message, Start):
            self._game = find_game(message.game)
            self._stream = Stream(message.seed)
            return Answer(Reply(message.id, omit=["events", "view"]))
        if self._forfeits:
            raise BotFault("crash", "gave up, as part of the check")
        self.asked |= _kinds_of_decision(message)
        assert isinstance(message.legal, list)
        return Answer(Reply(message.id, self._game.sparring_action(message.legal, self._stream)))

    def finish(self, message: AnyEnd, reuse: bool) -> None:
        pass

    def stop(self) -> ExitInfo:
        return ExitInfo()


# A busy machine may slow one exit down, so a bot gets a second chance. It gets no more, because
# waiting for every process to exit would make the check slow.
_CHANCES_TO_EXIT = 2


class Trial(NamedTuple):
    """A trial match that has been played, and what the bot did in it."""

    scenario: Scenario
    deal: int
    record: MatchRecord
    fault: Fault | None
    offers_reuse: bool
    startup_micros: int
    asked: set[str]  # The kinds of decision that the bot met.
    asked_of_others: set[str]  # The kinds that its rivals met.

    def decisions(self) -> list[tuple[Action, int]]:
        """Return the bot's own actions, each with the microseconds that it took."""
        play = self.record.play
        rows = zip(play.seats, play.actions, play.micros, strict=True)
        return [(action, micros) for seat, action, micros in rows if seat == self.scenario.seat]


class _WatchedBot:
    """The bot's player for one match. It adds the surprises, and notes what the bot meets."""

    def __init__(self, process: BotProcess, surprises: Collection[Surprise]) -> None:
        self._process = process
        self._surprises = surprises
        self.startup_micros = 0
        self.offers_reuse = False
        self.asked: set[str] = set()

    def ask(self, message: AnyStart | AnyAct, limit_micros: int) -> Answer:
        process = self._process
        process.last_id += 1
        message.id = process.last_id
        line, micros = process.exchange(self._encode(message), limit_micros)
        if isinstance(message, Start):
            self.startup_micros = micros
            process.allow_for_saving(limit_micros // 1000)
        else:
            self.asked |= _kinds_of_decision(message)
            if Surprise.QUESTIONS in self._surprises:
                process.last_id += 1
                reply, _ = process.exchange(_unknown_message(id=process.last_id), limit_micros)
                read_reply(reply, process.last_id, needs_action=False)
        return Answer(read_reply(line, message.id, isinstance(message, Act)), micros, line)

    def _encode(self, message: object) -> bytes:
        return _with_surprises(as_plain(message), self._surprises)

    def finish(self, message: AnyEnd, reuse: bool) -> None:
        self.offers_reuse = reuse
        self._process.send_last(self._encode(message), reuse)

    def stop(self) -> ExitInfo:
        return self._process.stop()


class TrialRunner:
    """Plays one bot's trial matches, and notes in `exits` how its processes end.

    A method that starts a process raises UsageError if the bot's command cannot be run.
    """

    def __init__(self, program: Program, bot: Snapshot, supervisor: Supervisor, seed: str) -> None:
        self._program = program
        self._bot = bot
        self._supervisor = supervisor
        self._seed = seed
        # How each process took the end of its input: None if it went on running.
        self.exits: list[ExitInfo | None] = []

    def play(self, scenario: Scenario, deal: int, surprises: Collection[Surprise] = ()) -> Trial:
        """Play a trial in a new process. The same `deal` number gives the same seed."""
        with self.new_process() as process:
            return self.play_in(process, scenario, deal, surprises)

    @property
    def is_handed_in(self) -> bool:
        """Whether the bot is a submission, whose author cannot change the limits."""
        return self._bot.is_handed_in

    def advice(self, fault: Fault) -> str:
        """Say how to give the bot a file that it lacks, if that is why it crashed, or nothing."""
        return advise(self._bot, fault.stderr) if fault.kind == "crash" else ""

    def greet(self, conditions: Conditions) -> Fault | None:
        """Send the bot only `start`, and return its fault, or None if it answers."""
        names = (self._program.name,) * conditions.players
        setup = MatchSetup.of_seats([self._bot.manifest.values] * len(names), ())
        referee = Referee(MatchSpec(conditions, names, names, self._seed, setup=setup))
        process = self._launch()
        try:
            process.ask(referee.start_message(0), conditions.clocks.startup_ms * 1000)
        except BotFault as fault:
            referee.forfeit(0, fault, process.stop())
        process.end()
        return next(iter(referee.faults), None)

    def _launch(self) -> BotProcess:
        try:
            return self._supervisor.seat(self._program)
        except BotFault as fault:
            raise UsageError(f"bot {self._program.name}: {fault.message}") from None

    @contextmanager
    def new_process(self) -> Iterator[BotProcess]:
        """Start a process of the bot. Afterward, close its input and note whether it exits."""
        process = self._launch()
        yield process
        if not process.ended and self.exits != [None] * _CHANCES_TO_EXIT:
            process.ask_to_exit()
            exited = process.await_exit(monotonic() + process.exit_seconds)
            self.exits.append(process.stop() if exited else None)
        process.end()

    def play_in(
        self,
        process: BotProcess,
        scenario: Scenario,
        deal: int,
        surprises: Collection[Surprise] = (),
    ) -> Trial:
        """Play a trial in a process that is already running."""
        seats = range(scenario.conditions.players)
        bot = _WatchedBot(process, surprises)
        quitter = (scenario.seat + 1) % len(seats) if Surprise.FORFEIT in surprises else None
        rivals = {
            seat: _SparringPartner(seat == quitter) for seat in seats if seat != scenario.seat
        }
        spec = MatchSpec(
            scenario.conditions,
            tuple(f"rival-{seat}" if seat in rivals else self._program.name for seat in seats),
            tuple("sparring" if seat in rivals else self._bot.label for seat in seats),
            derive(self._seed, deal),
            setup=MatchSetup.of_seats(
                [{} if seat in rivals else self._bot.manifest.values for seat in seats], ()
            ),
        )
        record = play(Referee(spec), lambda seat: rivals.get(seat, bot))
        record.play.logs.extend("" if s in rivals else process.pipes.log.take() for s in seats)
        fault = next((fault for fault in record.result.faults if fault.seat == scenario.seat), None)
        return Trial(
            scenario,
            deal,
            record,
            fault,
            bot.offers_reuse,
            bot.startup_micros,
            bot.asked,
            {kind for rival in rivals.values() for kind in rival.asked},
        )
