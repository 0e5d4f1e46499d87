"""Changes a contest's divisions so that grades can rest on them."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from harness.config.settings import Config, Division
from harness.errors import UsageError
from harness.seeds import derive
from harness.storage.contest_rows import Submission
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
    """Add a gauntlet against each threshold's bot, unless the threshold's division is one.

    Each entrant then plays that bot `matches_per_bot` times, whatever the size of the class.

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
        if not graded or _is_gauntlet_against(division, threshold.beats):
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


def _is_gauntlet_against(division: Division, bot: str) -> bool:
    """Whether a division is a gauntlet whose challengers face this bot and no other."""
    return division.format == "gauntlet" and set(division.bots) - set(division.challengers) == {bot}
