"""The ways of choosing tables."""

from harness.runs.formats.base import Format
from harness.runs.formats.knockout import Knockout
from harness.runs.formats.ladder import Ladder
from harness.runs.formats.round_robin import Gauntlet, RoundRobin
from harness.runs.formats.swiss import Swiss

FORMATS: dict[str, Format] = {
    "round_robin": RoundRobin(),
    "gauntlet": Gauntlet(),
    "swiss": Swiss(),
    "knockout": Knockout(),
    "ladder": Ladder(),
}
