"""Sets each division up for a run, and says what it will play."""

from typing import NamedTuple

from harness.config.model import Config, Division
from harness.results.rows import StoredDivision
from harness.results.store import Store
from harness.roster.prepare import Tell
from harness.text import counted
from harness.tournament.enrolment import Version, enrol
from harness.tournament.schedule import Schedule


class Stage(NamedTuple):
    """A division that is ready to be played."""

    division: Division
    stored: StoredDivision
    schedule: Schedule
    expected: int


def set_stages(
    config: Config,
    store: Store,
    versions: dict[str, Version],
    seed: str,
    benching: bool,
    tell: Tell,
) -> list[Stage]:
    stages, told = [], set()
    for division in config.divisions:
        stored, news = enrol(store, division, versions)
        schedule = Schedule(division, stored, store, seed)
        if not schedule.continues_contest():
            stored.contest = None
        for entrant in schedule.entered:
            entrant.benched &= benching
            if entrant.benched:
                news.append(f"{entrant.bot} stays benched in {division.name}; see --no-bench")
        stage = Stage(division, stored, schedule, schedule.estimate())
        for line in [*news, _describe(stage)] if stage.expected else news:
            if line not in told:
                told.add(line)
                tell(line)
        stages.append(stage)
    return stages


def _describe(stage: Stage) -> str:
    division, entered = stage.division, stage.schedule.entered
    wanted, seats = division.matches_per_bot, division.conditions.players
    amount = counted(stage.expected, "match")
    if division.format == "ladder":
        amount = f"at most {amount}"
    elif division.format == "knockout" or any(entrant.matches for entrant in entered):
        amount = f"about {amount}"
    elif division.format == "swiss":
        if stage.expected * min(seats, len(entered)) > wanted * len(entered):
            amount += f" (rounded up from {wanted:,} per bot to whole balanced rounds)"
    else:
        each = stage.expected * min(seats, len(entered)) // len(entered)
        if division.format == "gauntlet":
            each = stage.expected // len(division.challengers)
        rounded = f" (rounded up from {wanted:,} to whole balanced blocks)" if each > wanted else ""
        who = "challenger" if division.format == "gauntlet" else "bot"
        amount += f", {each:,} per {who}{rounded}"
    name = division.format.replace("_", " ")
    return f"{division.name}: {name} of {counted(len(entered), 'bot')}, {amount}"
