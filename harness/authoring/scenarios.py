"""The tables at which `check-bot` seats a bot."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from harness.games import Option, find_game
from harness.records import Conditions


class Scenario(NamedTuple):
    title: str
    conditions: Conditions
    seat: int


def scenarios_of(usual: Conditions, fixed: Collection[str] = ()) -> list[Scenario]:
    """Every table size, then each option that is not `fixed` changed by itself."""
    game = find_game(usual.game)
    scenarios = [
        Scenario(f"{players} players", replace(usual, players=players), players - 1)
        for players in game.table_sizes(usual.options)
    ]
    for name, option in game.options.items():
        for value in () if name in fixed else _other_values(option):
            options = usual.options | {name: value}
            players = game.default_players(options)
            conditions = replace(usual, players=players, options=options)
            scenarios.append(Scenario(f"{name}={value}", conditions, len(scenarios) % players))
    return scenarios


def _other_values(option: Option) -> list[int | str]:
    values = option.values
    if isinstance(values, range):
        return [*sorted({values[len(values) // 5], values[-1]} - {values[0]})]
    return list(values[1:])
