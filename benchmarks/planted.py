"""Matches in which a sound bot makes one blunder on purpose, for `harness blunders` to find."""

from collections.abc import Callable, Mapping
from itertools import count
from typing import Any, NamedTuple

from harness.bots.launch import makers
from harness.games import Action, Stream, find_game
from harness.games.blokus.state import BlokusState
from harness.match.protocol import as_plain
from harness.match.records import Clocks, Conditions, MatchRecord, MatchSpec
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
    """Play a piece of five squares, as far from the centre as it will go."""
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


def planted(game: str, kind: str, number: int, bot: str = "strong") -> tuple[MatchRecord, int]:
    """Play the match of that number. Returns it, with the decision that is the blunder."""
    matches = (_play(game, kind, number, bot, attempt) for attempt in count())
    return next(match for match in matches if match[1])


def _play(game: str, kind: str, number: int, bot: str, attempt: int) -> tuple[MatchRecord, int]:
    rules, trial = find_game(game), TRIALS[game]
    stream = Stream("planted", kind, number, attempt)
    players, options = trial.tables[number % len(trial.tables)]
    conditions = Conditions(
        game, players, rules.with_defaults(options), rules.rules_version, Clocks(move_ms=60_000)
    )
    own, turn = stream.below(players), stream.choice(trial.turns)
    house = [bot if seat == own else stream.choice(trial.opponents) for seat in range(players)]
    names = tuple(SUBJECT if seat == own else name for seat, name in enumerate(house))
    referee = Referee(MatchSpec(conditions, names, ("1",) * players, f"{kind} {number} {attempt}"))
    responders = []
    for seat, name in enumerate(house):
        any_game, by_game = makers(name, 1 if name == "strong" else None)
        responders.append(Responder(any_game, **by_game))
        responders[seat].respond(as_plain(referee.start_message(seat)))
        referee.admit(seat)
    decision = 0
    while seats := referee.state.to_act():
        seat = seats[0]
        action = responders[seat].respond(as_plain(referee.act_message(seat)))["action"]
        if seat == own and not decision and referee.moves.seats.count(own) + 1 >= turn:
            blunder = trial.plants[kind](referee.state, action, stream)
            if blunder not in (None, action):
                action, decision = blunder, len(referee.moves.seats) + 1
        referee.apply(seat, action)
    return referee.record(), decision
