"""Matches in which a sound bot makes one blunder on purpose, for `harness blunders` to find."""

from collections.abc import Callable, Mapping
from itertools import count
from statistics import fmean
from typing import Any, NamedTuple

from msgspec.structs import replace

from harness.authoring.blunders.playouts import lead
from harness.bots.launch import makers
from harness.games import Action, Stream, find_game
from harness.games.blokus.state import BlokusState
from harness.match.protocol import as_plain
from harness.match.records import Clocks, Conditions, MatchRecord, MatchSetup, MatchSpec
from harness.match.referee import Referee
from harness.sdk import Responder

SUBJECT = "subject"
# Given the state and what the bot meant to play, gives a blunder, or None if there is none here.
Plant = Callable[[Any, Action, Stream], Action]


def tiny_piece(state: BlokusState, meant: str, stream: Stream) -> str:
    """Play the smallest piece, anywhere."""
    return min(stream.shuffled(state.moves(state.color)), key=lambda move: move.count(","))


def walling_in(state: BlokusState, meant: str, stream: Stream) -> str:
    """Play whatever leaves the color the fewest open corners."""
    color = state.color

    def corners_left(move: str) -> int:
        after = state.copy()
        after.apply(state.to_act()[0], move)
        return after.open_corners(color).bit_count()

    return min(stream.shuffled(state.moves(color)), key=corners_left)


def retreat(state: BlokusState, meant: str, stream: Stream) -> str:
    """Play a piece of five squares, as far from the center as it will go."""
    board, middle = state.board, (state.board.size - 1) / 2

    def remoteness(move: str) -> tuple[int, float]:
        cells = [divmod(bit, board.stride) for bit in board.move(move).bits]
        return len(cells), sum(abs(row - middle) + abs(column - middle) for row, column in cells)

    return max(stream.shuffled(state.moves(state.color)), key=remoteness)


def overbid(state: Any, meant: Action, stream: Stream) -> Action:
    """Bid 50 more than it meant to."""
    if meant["type"] == "bid" and meant["amount"] + 50 <= state.money[state.to_act()[0]]:
        return meant | {"amount": meant["amount"] + 50}
    return None


def giveaway(state: Any, meant: Action, stream: Stream) -> Action:
    """Ask 1 for a lot that it meant to ask at least 25 for."""
    is_dear = meant["type"] == "price" and meant["amount"] >= 25
    return meant | {"amount": 1} if is_dear else None


def overprice(state: Any, meant: Action, stream: Stream) -> Action:
    """Ask 50 more than it meant to, and so have to buy the lot itself."""
    if meant["type"] == "price" and meant["amount"] + 50 <= state.money[state.auctioneer]:
        return meant | {"amount": meant["amount"] + 50}
    return None


def missed_lot(state: Any, meant: Action, stream: Stream) -> Action:
    """Pass on its only chance at a lot that it meant to bid at least 60 for."""
    is_only_chance = state.phase in ("sealed", "one_offer")
    return {"type": "pass"} if is_only_chance and meant.get("amount", 0) >= 60 else None


class Trial(NamedTuple):
    plants: Mapping[str, Plant]
    turns: range  # The blunder comes at the first chance from one of these of the bot's decisions.
    tables: list[tuple[int, dict[str, int | str]]]
    opponents: tuple[str, ...]


TRIALS = {
    "blokus": Trial(
        {"tiny piece": tiny_piece, "walling in": walling_in, "retreat": retreat},
        range(2, 7),
        [(2, {"variant": "duo", "opening": 1}), (4, {"opening": 1})],
        ("strong", "blocker", "expander"),
    ),
    "modern_art": Trial(
        {"overbid": overbid, "giveaway": giveaway, "overprice": overprice, "missed": missed_lot},
        range(1, 50),
        [(4, {}), (3, {}), (5, {})],
        ("greedy", "collector", "cautious", "bold"),
    ),
}


class Planted(NamedTuple):
    record: MatchRecord
    decision: int  # The blunder's.
    meant: Action
    house: list[str]  # By seat: the house bot that played it.

    @property
    def seat(self) -> int:
        return self.record.spec.bots.index(SUBJECT)

    def real_loss(self, pairs: int) -> float:
        """Measure what the blunder costs when the match's own bots play on from it."""
        *before, played = self.record.play.actions[: self.decision]

        def lead_after(action: Action, number: int) -> float:
            setup = MatchSetup(history=(*before, action), bot_seed=str(number))
            record = _play(replace(self.record.spec, setup=setup), self.house)
            return lead(record.result.scores, self.seat)

        return fmean(lead_after(self.meant, n) - lead_after(played, n) for n in range(pairs))


def planted(game: str, kind: str, number: int) -> Planted:
    """Play the match of that number, on other deals until there is a chance to blunder."""
    return next(filter(None, (_attempt(game, kind, number, attempt) for attempt in count())))


def _attempt(game: str, kind: str, number: int, attempt: int) -> Planted | None:
    rules, trial = find_game(game), TRIALS[game]
    stream = Stream("planted", kind, number, attempt)
    players, options = trial.tables[number % len(trial.tables)]
    conditions = Conditions(
        game, players, rules.with_defaults(options), rules.rules_version, Clocks(move_ms=60_000)
    )
    own, turn = stream.below(players), stream.choice(trial.turns)
    house = ["strong" if seat == own else stream.choice(trial.opponents) for seat in range(players)]
    names = tuple(SUBJECT if seat == own else name for seat, name in enumerate(house))
    found: list[tuple[int, Action]] = []

    def spoil(referee: Referee, meant: Action) -> Action:
        seats = referee.moves.seats
        if found or referee.to_act() != own or seats.count(own) + 1 < turn:
            return meant
        blunder = trial.plants[kind](referee.state, meant, stream)
        if blunder in (None, meant):
            return meant
        found.append((len(seats) + 1, meant))
        return blunder

    spec = MatchSpec(conditions, names, ("1",) * players, f"{kind} {number} {attempt}")
    record = _play(spec, house, spoil)
    return Planted(record, *found[0], house) if found else None


def _play(
    spec: MatchSpec, house: list[str], spoil: Callable[[Referee, Action], Action] | None = None
) -> MatchRecord:
    """Play a match among house bots, of which `strong` does not search."""
    referee, responders = Referee(spec), []
    for seat, name in enumerate(house):
        any_game, by_game = makers(name, 1 if name == "strong" else None)
        responders.append(Responder(any_game, **by_game))
        responders[seat].respond(as_plain(referee.start_message(seat)))
        referee.admit(seat)
    for action in spec.setup.history:
        referee.apply(referee.state.to_act()[0], action)
    while seats := referee.state.to_act():
        action = responders[seats[0]].respond(as_plain(referee.act_message(seats[0])))["action"]
        referee.apply(seats[0], spoil(referee, action) if spoil else action)
    return referee.record()
