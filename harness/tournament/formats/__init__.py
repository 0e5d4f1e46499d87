"""The ways of choosing tables."""

from harness.tournament.formats.base import Format
from harness.tournament.formats.knockout import Knockout
from harness.tournament.formats.ladder import Ladder
from harness.tournament.formats.round_robin import Gauntlet, RoundRobin
from harness.tournament.formats.swiss import Swiss

FORMATS: dict[str, Format] = {
    "round_robin": RoundRobin(),
    "gauntlet": Gauntlet(),
    "swiss": Swiss(),
    "knockout": Knockout(),
    "ladder": Ladder(),
}
