"""Sets each division up for a run, and says what it will play."""

import math
from typing import NamedTuple

from harness.config.model import Config, Division
from harness.limits import MIB
from harness.processes.bot_process import exceeded_memory
from harness.results.rows import Entrant, StoredDivision
from harness.results.store import Store
from harness.running.audience import Audience
from harness.text import counted
from harness.tournament.enrolment import Version, enrol, hidden_edits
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
    audience: Audience,
) -> list[Stage]:
    stages, news, warnings = [], [], []
    for division in config.divisions:
        stored, changes, newcomers = enrol(store, division, versions)
        news += changes
        schedule = Schedule(division, stored, store, seed)
        if not schedule.continues_contest():
            stored.contest = None
        for entrant in schedule.entered:
            news += _review_bench(config, store, stored, entrant, benching)
            if edits := hidden_edits(store, stored, versions[entrant.bot], entrant):
                warnings.append(
                    f"{entrant.bot} is still rated as version {entrant.version}, although {edits} "
                    "changed; give it a new `version` if it now plays differently"
                )
        stage = Stage(division, stored, schedule, schedule.estimate())
        for entrant in newcomers:
            if entrant.matches:
                news.append(f"{entrant.bot} is back, with the matches that it had")
            elif stage.expected:
                news.append(f"{entrant.bot} is new, and is given its matches")
            else:
                news.append(f"{entrant.bot} is new, but has nobody to play in {division.name}")
        news += [_describe(stage)] if stage.expected else []
        stages.append(stage)
    for line in dict.fromkeys(news):
        audience.tell(line)
    for line in dict.fromkeys(warnings):
        audience.warn(line)
    return stages


def _review_bench(
    config: Config, store: Store, stored: StoredDivision, entrant: Entrant, benching: bool
) -> list[str]:
    """Lift a bench that the config's present limits would not have led to, and say what is so."""
    if not entrant.benched or not benching:
        entrant.benched = False
        return []
    bot, memory = entrant.bot, config.allowance.memory or math.inf
    # By match, the latest first: the memory limit that it went over, if that has been raised.
    outgrown = [
        [limit for fault in own if (limit := exceeded_memory(fault)) and limit + MIB <= memory]
        for match in store.matches(stored, faulted=True, latest_first=True)
        if (own := [fault for fault in match.faults if match.entrants[fault.seat] is entrant])
    ]
    if any(outgrown[: entrant.faults_in_a_row]):
        limits = [limit for each in outgrown for limit in each]
        reason = (
            f"`memory` was raised. {len(limits):,} of its forfeits there date from the limit of "
            f"{max(limits) // MIB:,} MB, and still count; --fresh starts over"
        )
        entrant.faults_in_a_row = 0
    elif entrant.faults_in_a_row < config.bench_after:
        reason = "`bench_after` was raised"
    else:
        return [f"{bot} stays benched in {stored.name}; see --no-bench"]
    entrant.benched = False
    return [f"{bot} is no longer benched in {stored.name}, as {reason}"]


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
