"""Derives the seeds of a tournament's deals, for playing them and for `harness verify`."""

from collections.abc import Sequence

from msgspec import json

from harness.runs.formats.base import Format
from harness.seeds import derive
from harness.storage.rows import Block, StoredDivision


def division_seed(seed: str, division: StoredDivision) -> str:
    """Derive a division's seed from the tournament's. docs/appeals.md gives every step."""
    # Field by field, so that adding a field to the conditions changes nobody's deals.
    conditions = division.conditions
    clocks = conditions.clocks
    fields = {
        key: getattr(conditions, key) for key in ("game", "players", "options", "rules_version")
    }
    fields["clocks"] = {key: getattr(clocks, key) for key in ("move_ms", "bank_ms", "startup_ms")}
    if division.stage.closing:
        seed = derive(seed, division.stage.closing)
    return derive(seed, division.name, json.encode(fields, order="sorted").decode())


def deal_seed(
    seed: str,
    division: StoredDivision,
    block: Block,
    position: int,
    numbers: Sequence[int],
    named: bool,
) -> str:
    """Derive a deal's seed from the division's `seed` and every version that plays the deal.

    So an edited bot gets new deals. `numbers` are the entrants, and their names go into the seed
    too if `named` is set.
    """
    entrants = [division.entrants[number] for number in numbers]
    bots = [entrant.bot for entrant in entrants] if named else []
    return derive(seed, block.number, position, *bots, *(entrant.version for entrant in entrants))


def shared_seeds_of(
    format_: Format, seed: str, division: StoredDivision, block: Block, named: bool
) -> dict[int, str]:
    """Return, by position, the seeds of a block's tables that share a deal with other tables."""
    seeds: dict[int, str] = {}
    for positions in format_.shared_deals(block.seatings):
        everyone = [bot for position in positions for bot in block.seatings[position]]
        shared = deal_seed(seed, division, block, positions[0], everyone, named)
        seeds |= dict.fromkeys(positions, shared)
    return seeds
