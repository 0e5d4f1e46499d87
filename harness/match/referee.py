"""Referees one match: the messages, the clocks, the faults and the result.

`Referee` does no I/O and is stepped by its caller. `play` steps it between players, and a replay
steps it through a record, so neither can drift from the other.
"""

from collections.abc import Callable, Collection, Sequence

from msgspec import UNSET, UnsetType

from harness.games import Action, Event, IllegalAction, State, find_game
from harness.match import protocol
from harness.match.players import ExitInfo, Player, StaleProcess
from harness.match.protocol import Act, AnyAct, AnyEnd, AnyStart, BotFault, End, Start
from harness.match.records import Clocks, Fault, MatchRecord, MatchSpec, MoveLog, Result
from harness.seeds import Stream, derive


def initial_state(spec: MatchSpec) -> State:
    """Deal a match's first position, after any opening. An illegal one raises IllegalAction."""
    conditions = spec.conditions
    game = find_game(conditions.game)
    options = game.with_defaults(conditions.options)
    deal = Stream(spec.seed, "deal")
    if spec.setup.opening:
        return game.opened_state(conditions.players, options, deal, spec.setup.opening)
    return game.new_state(conditions.players, options, deal)


def rank_seats(scores: Sequence[int], forfeited: Sequence[int] = ()) -> tuple[int, ...]:
    """Rank the seats by score. Ties share the better rank, and all who forfeit tie for last.

    >>> rank_seats([70, 90, 70, 99], forfeited=[3])
    (2, 1, 2, 4)
    """
    finished = [score for seat, score in enumerate(scores) if seat not in forfeited]
    return tuple(
        1 + (len(finished) if seat in forfeited else sum(other > score for other in finished))
        for seat, score in enumerate(scores)
    )


class _Seat:
    def __init__(self, clocks: Clocks) -> None:
        self.move_ms, self.bank_micros = clocks.move_ms, clocks.bank_ms * 1000
        self.wants_events = self.wants_view = self.wants_legal = True
        self.events_sent = 0
        self.last_id = 1


class Referee:
    """A match in progress.

    Give each seat its `start_message`, and then `admit` it or have it `forfeit`. While `to_act`
    names a seat, `apply` its answer to the `act_message`, or its `stand_in` if it is no longer
    `playing`. Then the `end_message`s and the `record` are ready.
    """

    def __init__(self, spec: MatchSpec) -> None:
        self.spec = spec
        self._seats = [_Seat(spec.clocks_of(seat)) for seat in range(len(spec.bots))]
        self._stand_in_stream = Stream(spec.seed, "stand-in", spec.rotation)
        self.playing: set[int] = set()
        self.faults: list[Fault] = []
        self.state = initial_state(spec)
        self.moves = MoveLog([], [], [], {}, [[] for _ in spec.bots], [])

    def start_message(self, seat: int) -> AnyStart:
        """Make a seat's `start` message, whose seed tells nothing of the deal."""
        spec, conditions = self.spec, self.spec.conditions
        clocks = spec.clocks_of(seat)
        if spec.setup.bot_seed:
            seed = derive(spec.setup.bot_seed, seat)
        else:
            seed = derive(spec.seed, "bot", spec.rotation, seat)
        return Start(
            id=1,
            protocol=protocol.VERSION,
            game=conditions.game,
            options=conditions.options,
            players=conditions.players,
            seat=seat,
            seed=int(seed, 16) % 2**31,
            move_ms=clocks.move_ms,
            bank_ms=clocks.bank_ms,
            facts=protocol.encoded_facts(conditions),
            params=spec.params_of(seat) or UNSET,
        )

    def admit(self, seat: int, omitted: Collection[str] = ()) -> None:
        """Let a seat play, and leave those parts out of its messages."""
        own = self._seats[seat]
        own.wants_events, own.wants_view, own.wants_legal = (
            part not in omitted for part in protocol.OMITTABLE
        )
        self.moves.omitted[seat] = list(omitted)
        self.playing.add(seat)

    def to_act(self) -> int | None:
        """The seat to ask next, or None when the match is over."""
        seats = self.state.to_act()
        return seats[0] if seats else None

    def act_message(self, seat: int) -> AnyAct:
        """Make the seat's next question. Call it once for a decision, since events go out once."""
        state, own = self.state, self._seats[seat]
        own.last_id += 1
        return Act(
            own.last_id,
            own.move_ms,
            own.bank_micros // 1000,
            state.turn(seat),
            self.news(seat),
            state.view(seat) if own.wants_view else UNSET,
            state.legal(seat) if own.wants_legal else UNSET,
        )

    def time_limit(self, seat: int) -> int:
        """The microseconds that the seat's next decision may take."""
        own = self._seats[seat]
        return own.move_ms * 1000 + own.bank_micros

    def apply(self, seat: int, action: Action, micros: int = 0) -> None:
        """Play an action that took that long, or raise IllegalAction and change nothing."""
        moves, own = self.moves, self._seats[seat]
        moves.actions.append(self.state.apply(seat, action))
        moves.seats.append(seat)
        moves.micros.append(micros)
        overrun = micros - own.move_ms * 1000
        if overrun > 0:
            own.bank_micros -= overrun

    def stand_in(self, seat: int) -> Action:
        """Choose an action for a seat that has forfeited."""
        return self.state.stand_in(seat, self._stand_in_stream)

    def forfeit(self, seat: int, fault: BotFault, exit_info: ExitInfo) -> None:
        """Record a seat's fault, and tell all seats. A stand-in plays it from now on."""
        decision = len(self.moves.seats) + 1 if seat in self.playing else 0
        self.playing.discard(seat)
        self.faults.append(
            Fault(
                seat=seat,
                bot=self.spec.bots[seat],
                kind=fault.kind,
                message=fault.message,
                decision=decision,
                line=fault.line,
                stalled=fault.stalled,
                **exit_info._asdict(),
            )
        )
        self.state.announce(protocol.forfeit_event(seat))

    def end_message(self, seat: int, result: Result) -> AnyEnd:
        """Make a seat's `end` message, with the events that it has not been sent."""
        return End(events=self.news(seat), scores=result.scores, ranks=result.ranks)

    def record(self) -> MatchRecord:
        """Return the match so far, which is `unfinished` unless the game is over."""
        scores = tuple(self.state.scores())
        ranks = rank_seats(scores, [fault.seat for fault in self.faults])
        result = Result(scores, ranks, tuple(self.faults))
        return MatchRecord(self.spec, result, self.moves, unfinished=bool(self.state.to_act()))

    def news(self, seat: int) -> list[Event] | UnsetType:
        """Return the events that the seat has not been sent yet, or UNSET if it omits them."""
        own = self._seats[seat]
        if not own.wants_events:
            return UNSET
        since = own.events_sent
        own.events_sent = len(self.state.log)
        return self.state.events(seat, since)


def play(referee: Referee, connect: Callable[[int], Player]) -> MatchRecord:
    """Play the whole match. `connect` gives the player for a seat, and a new one if asked again."""
    players, offers_reuse = {}, {}
    for seat in range(len(referee.spec.bots)):
        if greeted := _greet(referee, seat, connect):
            players[seat], offers_reuse[seat] = greeted
    state = referee.state
    for action in referee.spec.setup.history:
        referee.apply(state.to_act()[0], action)
    while seats := state.to_act():
        seat = seats[0]
        if seat not in players:
            referee.apply(seat, referee.stand_in(seat))
            continue
        try:
            answer = players[seat].ask(referee.act_message(seat), referee.time_limit(seat))
            reply = answer.reply
            if reply.note is not None:
                referee.moves.notes[len(referee.moves.seats)] = reply.note_text()
            referee.apply(seat, reply.action, answer.micros)
        except IllegalAction as reason:
            illegal = BotFault.illegal(reply.action, reason, answer.line)
            referee.forfeit(seat, illegal, players.pop(seat).stop())
        except BotFault as fault:
            referee.forfeit(seat, fault, players.pop(seat).stop())
    record = referee.record()
    for seat, player in players.items():
        player.finish(referee.end_message(seat, record.result), offers_reuse[seat])
    return record


def _greet(
    referee: Referee, seat: int, connect: Callable[[int], Player]
) -> tuple[Player, bool] | None:
    """Start a seat. Returns its player and whether that offers reuse, or None if it forfeits."""
    player = None
    limit_micros = referee.spec.clocks_of(seat).startup_ms * 1000
    try:
        player = connect(seat)
        reply = player.ask(referee.start_message(seat), limit_micros).reply
    except StaleProcess:
        return _greet(referee, seat, connect)
    except BotFault as fault:
        referee.forfeit(seat, fault, player.stop() if player else ExitInfo())
        return None
    referee.admit(seat, reply.omitted())
    return player, reply.reuse is True
