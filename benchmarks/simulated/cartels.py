"""How often the search for collusion finds a pair that overpays, and names an honest one.

These contests are real Modern Art, between house bots of many tempers.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from random import Random
from statistics import fmean
from typing import Any, NamedTuple

from harness.analysis.inference.collusion import Trade, suspects
from harness.bots.chance import RandomBot
from harness.bots.modern_art.simple import Collector, Greedy
from harness.games import Stream, find_game
from harness.runs.seating import balanced_block, rotated
from harness.sdk import Decision

SEATS = 4
SHARES = (1.2, 1.5, 2.0)  # The first is no target: honest bots here pay up to 1.1.
GAME = find_game("modern_art")
OPTIONS = GAME.with_defaults({})
FACTS = GAME.facts(SEATS, OPTIONS)


class Scenario(NamedTuple):
    bots: int
    matches: int
    contests: int


QUICK = [Scenario(8, 100, 3)]
FULL = [Scenario(20, 200, 100), Scenario(6, 400, 40)]


class Temper(NamedTuple):
    kind: Any
    share: float
    raise_by: float


def field_of(random: Random, bots: int) -> list[Temper]:
    """From misers to spendthrifts, with some that play at random."""
    kinds = random.choices([Greedy, Collector, RandomBot], [6, 3, 1], k=bots)
    return [Temper(kind, random.uniform(0.4, 1.1), random.uniform(0.2, 1)) for kind in kinds]


def play(
    field: Sequence[Temper], table: tuple[int, ...], seed: str, favors: dict[int, int], share: float
) -> Trade:
    """A bot in `favors` bids up to `share` of a lot's likely worth at once, if its friend sells."""
    state, bots = GAME.new_state(SEATS, OPTIONS, Stream(seed)), []
    for seat, number in enumerate(table):
        bots.append(bot := field[number].kind())
        bot.seat, bot.random = seat, Random(f"{seed} {table} {seat}")
    friend = Greedy()
    friend.random = Random(seed)
    while seats := state.to_act():
        seat = seats[0]
        bot, temper, view = bots[seat], field[table[seat]], state.view(seat)
        bot.params = {"share": temper.share, "raise_by": temper.raise_by}
        if favors.get(table[seat]) == table[view["auctioneer"]]:
            bot = friend
            bot.seat = seat
            bot.params = {"share": share, "raise_by": 1.0}
        message = {"turn": state.turn(seat), "view": view, "legal": state.legal(seat)}
        state.apply(seat, bot.act(Decision(message | {"move_ms": 0, "bank_ms": 0})))
    events = [(0, event) for _, event in state.log]
    return Trade(
        seed, dict(enumerate(map(str, table))), GAME.presenter(FACTS, "abcd").purchases(events)
    )


def matches_of(bots: int, each: int, seed: str) -> Iterator[tuple[tuple[int, ...], str]]:
    """The harness's own round robin, cut off where the bots have had their matches on average."""
    blocks = (balanced_block(range(bots), SEATS, number, seed) for number in range(each // SEATS))
    tables = [table for block in blocks for table in block][: bots * each // SEATS**2]
    for deal, table in enumerate(tables):
        for rotation in range(SEATS):
            yield rotated(table, rotation), f"{seed} {deal}"


def outcome(scenario: Scenario, seed: str) -> list[bool]:
    """Whether an honest contest names anyone, and whether each of the cartels comes first."""
    random = Random(seed)
    field, matches = (
        field_of(random, scenario.bots),
        [*matches_of(scenario.bots, scenario.matches, seed)],
    )
    honest = [play(field, *match, {}, 0) for match in matches]
    one, other = random.sample(range(scenario.bots), 2)
    found = [bool(suspects(honest))]
    for share in SHARES:
        trades = (
            play(field, *match, {one: other, other: one}, share)
            if {one, other} <= {*match[0]}
            else trade
            for match, trade in zip(matches, honest, strict=True)
        )
        found.append([{*each.bots} for each in suspects(trades)[:1]] == [{str(one), str(other)}])
    return found


class Result(NamedTuple):
    scenario: Scenario
    false_alarms: float
    caught: list[float]  # By share.

    HEADINGS = (
        *("Bots", "Matches each", "Contests", "Honest contests with a suspect"),
        *(f"First, at {share} times a lot's worth" for share in SHARES),
    )

    @property
    def met(self) -> bool:
        return self.false_alarms <= 0.05 and min(self.caught[1:]) >= 0.9

    def cells(self) -> list[str]:
        return [*map(str, self.scenario), *(f"{x:.0%}" for x in (self.false_alarms, *self.caught))]


def measure(scenario: Scenario, seed: str) -> Result:
    seeds = [f"{seed} {scenario.bots} {number}" for number in range(scenario.contests)]
    with ProcessPoolExecutor() as pool:
        outcomes = list(pool.map(partial(outcome, scenario), seeds))
    false_alarms, *caught = map(fmean, zip(*outcomes, strict=True))
    return Result(scenario, false_alarms, caught)
