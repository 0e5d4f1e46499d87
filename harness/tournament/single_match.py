"""A single match, outside any tournament."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.packing import unpack_play
from harness.processes.program import Allowance
from harness.records import Conditions, MatchRecord, MatchSpec
from harness.roster.prepare import Roster
from harness.running.audience import Audience
from harness.running.dispatcher import Dispatcher
from harness.tournament.venue import Venue


class _Single(NamedTuple):
    specs: list[MatchSpec]


def play_single_match(
    roster: Roster,
    seating: Sequence[str],
    conditions: Conditions,
    seed: str,
    allowance: Allowance,
    audience: Audience,
) -> MatchRecord:
    venue = Venue(jobs=1)
    programs = venue.prepare(roster, seed, audience)
    spec = MatchSpec(conditions, tuple(seating), tuple(map(roster.version, seating)), seed)
    with venue.open(roster, programs, allowance, audience) as pool:
        _, (match,) = next(filter(None, Dispatcher(pool, audience.warn).play([_Single([spec])])))
    return MatchRecord(spec, match.result, unpack_play(match.play))
