"""Plays one match between channels."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import UNSET, UnsetType

from harness.games import Action, Event, IllegalAction, State, find_game
from harness.protocol import messages
from harness.protocol.messages import Act, End, Start, encode
from harness.protocol.replies import BotFault, read_reply
from harness.records import Fault, MatchRecord, MatchSpec, Play, Result
from harness.referee.channel import Channel, Remains
from harness.seeds import Stream, derive


class _Player:
    """A seat whose bot is still in the match."""

    def __init__(self, channel: Channel, reuse: bool, omitted: list[str], bank_micros: int) -> None:
        self.channel, self.reuse, self.bank_micros = channel, reuse, bank_micros
        self.wants_events = "events" not in omitted
        self.wants_view = "view" not in omitted
        self.wants_legal = "legal" not in omitted
        self.events_sent = 0


def initial_state(spec: MatchSpec) -> State:
    conditions = spec.conditions
    game = find_game(conditions.game)
    options = game.with_defaults(conditions.options)
    return game.new_state(conditions.players, options, Stream(spec.seed, "deal"))


def rank_seats(scores: Sequence[int], forfeited: Sequence[int] = ()) -> tuple[int, ...]:
    """Ties share the better rank, and all who forfeit tie for last."""
    finished = [score for seat, score in enumerate(scores) if seat not in forfeited]
    return tuple(
        1 + (len(finished) if seat in forfeited else sum(other > score for other in finished))
        for seat, score in enumerate(scores)
    )


class Referee:
    """`connect` gives the channel for a seat, and a new one if it is asked again."""

    def __init__(self, spec: MatchSpec, connect: Callable[[int], Channel]) -> None:
        self._spec, self._connect = spec, connect
        self._move_ms = spec.conditions.clocks.move_ms
        self._players: dict[int, _Player] = {}
        self._stand_in_stream = Stream(spec.seed, "stand-in", spec.rotation)
        self.faults: list[Fault] = []
        self.state = initial_state(spec)
        self.play = Play([], [], [], {}, [[] for _ in spec.bots], [])

    def run(self) -> MatchRecord:
        state, play = self.state, self.play
        for seat in range(len(self._spec.bots)):
            self._greet(seat)
        while seats := state.to_act():
            seat = seats[0]
            action, micros = self._ask(seat) or (state.apply(seat, self.stand_in(seat)), 0)
            play.seats.append(seat)
            play.actions.append(action)
            play.micros.append(micros)
        scores = tuple(state.scores())
        ranks = rank_seats(scores, [fault.seat for fault in self.faults])
        for seat, player in self._players.items():
            end = End(events=self._news(seat, player), scores=scores, ranks=ranks)
            player.channel.finish(encode(end), player.reuse)
        return MatchRecord(self._spec, Result(scores, ranks, tuple(self.faults)), play)

    def stand_in(self, seat: int) -> Action:
        return self.state.stand_in(seat, self._stand_in_stream)

    def _greet(self, seat: int) -> None:
        clocks = self._spec.conditions.clocks
        try:
            channel = self._connect(seat)
        except BotFault as fault:
            self._forfeit(seat, Remains(), fault, decision=0)
            return
        channel.last_id += 1
        start = encode(self._start_message(seat, channel.last_id))
        try:
            line, _ = channel.exchange(start, clocks.startup_ms * 1000)
            reply = read_reply(line, channel.last_id, needs_action=False)
        except BotFault as fault:
            if channel.last_id == 1:
                self._forfeit(seat, channel.stop(), fault, decision=0)
            else:
                # It went wrong after its last reply of an earlier match, which only cancels reuse.
                channel.stop()
                self._greet(seat)
            return
        omitted = self.play.omitted[seat] = reply.omitted()
        self._players[seat] = _Player(channel, reply.reuse is True, omitted, clocks.bank_ms * 1000)

    def _start_message(self, seat: int, message_id: int) -> Start[Any]:
        spec, conditions = self._spec, self._spec.conditions
        return Start(
            id=message_id,
            protocol=messages.VERSION,
            game=conditions.game,
            options=conditions.options,
            players=conditions.players,
            seat=seat,
            seed=int(derive(spec.seed, "bot", spec.rotation, seat), 16) % 2**31,
            move_ms=conditions.clocks.move_ms,
            bank_ms=conditions.clocks.bank_ms,
            facts=messages.encoded_facts(conditions),
        )

    def _news(self, seat: int, player: _Player) -> list[Event] | UnsetType:
        if not player.wants_events:
            return UNSET
        since, player.events_sent = player.events_sent, len(self.state.log)
        return self.state.events(seat, since)

    def _ask(self, seat: int) -> tuple[Action, int] | None:
        """Get and apply the seat's action. None if it has forfeited, now or before."""
        player = self._players.get(seat)
        if player is None:
            return None
        state, channel, move_micros = self.state, player.channel, self._move_ms * 1000
        channel.last_id = message_id = channel.last_id + 1
        act = Act(
            message_id,
            self._move_ms,
            player.bank_micros // 1000,
            state.turn(seat),
            self._news(seat, player),
            state.view(seat) if player.wants_view else UNSET,
            state.legal(seat) if player.wants_legal else UNSET,
        )
        try:
            line, micros = channel.exchange(encode(act), move_micros + player.bank_micros)
            reply = read_reply(line, message_id, True)
            if reply.note is not None:
                self.play.notes[len(self.play.seats)] = reply.note_text()
            try:
                action = state.apply(seat, reply.action)
            except IllegalAction as reason:
                raise BotFault.illegal(reply.action, reason, line) from None
        except BotFault as fault:
            del self._players[seat]
            self._forfeit(seat, channel.stop(), fault, decision=len(self.play.seats) + 1)
            return None
        if micros > move_micros:
            player.bank_micros -= micros - move_micros
        return action, micros

    def _forfeit(self, seat: int, remains: Remains, fault: BotFault, decision: int) -> None:
        self.faults.append(
            Fault(
                seat=seat,
                bot=self._spec.bots[seat],
                kind=fault.kind,
                message=fault.message,
                decision=decision,
                line=fault.line,
                exit_status=remains.exit_status,
                signal=remains.signal,
                stderr=remains.stderr,
                stalled=fault.stalled,
            )
        )
        self.state.announce(messages.forfeit_event(seat))
