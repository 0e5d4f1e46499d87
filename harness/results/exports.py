"""A match's outcome as scripts read it, from `harness match --json` and `harness export`."""

from typing import Any

from msgspec.structs import asdict

from harness.records import MatchRecord, MatchSpec, Result, stand_in_from
from harness.results.rows import StoredMatch


def summary(spec: MatchSpec, result: Result) -> dict[str, Any]:
    conditions = spec.conditions
    return {
        "bots": spec.bots,
        "scores": result.scores,
        "ranks": result.ranks,
        "faults": result.faults,
        "versions": spec.versions,
        "game": conditions.game,
        "options": conditions.options,
        "rules_version": conditions.rules_version,
        "clocks": conditions.clocks,
        "seed": spec.seed,
        "rotation": spec.rotation,
        "worker": result.worker,
        "stand_in_from": stand_in_from(result),
    }


def whole_record(record: MatchRecord) -> dict[str, Any]:
    """A record as it is saved, with a mark for each decision that a stand-in made."""
    since = stand_in_from(record.result)
    marks = [
        (first := since[seat]) is not None and decision >= first
        for decision, seat in enumerate(record.play.seats, 1)
    ]
    return asdict(record) | {"play": asdict(record.play) | {"by_stand_in": marks}}


def stored_summary(match: StoredMatch) -> dict[str, Any]:
    place = {"id": match.id, "division": match.division.name}
    return place | summary(match.spec, match.result) | {"block": match.block, "deal": match.deal}
