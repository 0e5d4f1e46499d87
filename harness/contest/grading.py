"""Changes a contest's divisions so that grades can rest on them."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from harness.config.settings import Config, Division
from harness.errors import UsageError
from harness.runs.seating import has_every_table
from harness.seeds import derive
from harness.storage.rows import Submission, Threshold
from harness.versions.snapshot import Snapshot


def field_digest(submissions: Iterable[Submission], own_bots: Mapping[str, Snapshot]) -> str:
    """Return a digest of the versions of all the hand-ins and of the config's own bots.

    The closing run's deals follow from it, so nobody can know them in advance.
    """
    handed_in = sorted(each.version for each in submissions if each.version)
    return derive("closing", *handed_in, *sorted(bot.label for bot in own_bots.values()))


def as_closing_run(config: Config, digest: str) -> Config:
    """Return the config of the closing run for the field that has this digest.

    A ladder becomes a round robin, since a ladder's bots do not play equally often.
    """
    divisions = tuple(
        each._replace(format="round_robin", top=None) if each.format == "ladder" else each
        for each in config.divisions
    )
    return config._replace(divisions=divisions, contest=replace(config.contest, closing=digest))


def with_gauntlets(config: Config) -> Config:
    """Add a gauntlet for each threshold whose bot would not meet every entrant equally often.

    Raises UsageError if a threshold's bot is disqualified, or a division has the gauntlet's name.
    """
    divisions = {each.name: each for each in config.divisions}
    added = {}
    for threshold in config.contest.thresholds:
        division = divisions[threshold.division]
        name = threshold.gauntlet
        graded = tuple(
            bot for bot in division.bots if bot not in config.yardsticks and bot != threshold.beats
        )
        if threshold.beats in config.contest.disqualified:
            raise UsageError(f"thresholds: {threshold.beats} is disqualified; name another bot")
        if not graded or _all_meet(division, threshold, graded):
            continue
        if name in divisions:
            raise UsageError(f"thresholds: rename the division called {name}")
        added[name] = Division(
            name,
            division.conditions,
            (*graded, threshold.beats),
            "gauntlet",
            division.matches_per_bot,
            challengers=graded,
            book=division.book,
            unseeded=division.unseeded,
        )
    contest = replace(config.contest, gauntlets=list(added))
    return config._replace(divisions=(*config.divisions, *added.values()), contest=contest)


def _all_meet(division: Division, threshold: Threshold, graded: tuple[str, ...]) -> bool:
    """Whether a division seats each of the `graded` bots with a threshold's bot equally often."""
    if threshold.beats not in division.bots:
        return False
    if division.format == "gauntlet":
        challengers = set(division.challengers)
        return threshold.beats not in challengers and challengers.issuperset(graded)
    is_complete = has_every_table(len(division.bots), division.conditions.players)
    return division.format == "round_robin" and is_complete
