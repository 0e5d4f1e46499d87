"""A match's outcome as scripts read it, from `harness match --json` and `harness export`."""

from typing import Any

from harness.records import MatchSpec, Result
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
    }


def stored_summary(match: StoredMatch) -> dict[str, Any]:
    place = {"id": match.id, "division": match.division.name}
    return place | summary(match.spec, match.result) | {"block": match.block, "deal": match.deal}
