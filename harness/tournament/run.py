"""A tournament from its config to the last stored match."""

import secrets
from contextlib import suppress
from time import monotonic
from typing import NamedTuple

from harness.config.model import Config, Division
from harness.errors import UsageError
from harness.paths import database_files
from harness.processes.sandbox import find_bubblewrap
from harness.results.database import set_aside, sole_writer
from harness.results.rows import StoredDivision
from harness.results.store import Store, read_store
from harness.results.writer import Writer, write_store
from harness.roster.prepare import Roster, Tell
from harness.roster.watch import EditWatch
from harness.running.audience import Audience
from harness.running.dispatcher import Dispatcher
from harness.seeds import derive
from harness.text import counted
from harness.tournament.enrolment import Version, enrol
from harness.tournament.ledger import Ledger
from harness.tournament.schedule import Deal, Schedule
from harness.tournament.venue import Venue

_SAVE_WAITING_SECONDS = 2.0


class Stage(NamedTuple):
    """A division that is ready to be played."""

    division: Division
    stored: StoredDivision
    schedule: Schedule
    expected: int


def run_tournament(
    config: Config, venue: Venue, audience: Audience, *, fresh: bool, benching: bool
) -> None:
    roster = _roster(config)
    with sole_writer(config.database):
        programs = venue.prepare(roster, config.seed, audience)
        versions = _versions(roster)
        # A cluster plays copies, which no edit can reach.
        watch = EditWatch(roster, () if venue.scheduler else roster.playing)
        with venue.open(roster, programs, config.allowance, audience) as pool:
            if fresh and (aside := set_aside(config.database)):
                audience.tell(f"The earlier results are now in {aside}")
            with write_store(config.database) as writer:
                seed = _seed(config, writer, audience)
                stages = _stages(config, writer, versions, seed, benching, audience.tell)
                if not any(stage.expected for stage in stages):
                    stored = counted(writer.last_match_id(), "match")
                    audience.tell(f"Nothing left to play: {stored} in {config.database}")
                elif writer.last_match_id():
                    audience.tell(f"Resuming after {counted(writer.last_match_id(), 'match')}")
                dispatcher = Dispatcher(pool, writer.waiting())
                _Run(config, writer, dispatcher, watch, audience, benching).play(stages, versions)
    for name, version in versions.items():
        try:
            unchanged = roster.version(name) == version.label
        except UsageError:
            unchanged = False
        if not unchanged:
            audience.warn(
                f"{name}'s files changed during the run, so the next run will take it for a new "
                "version; if it writes to its own folder, list its real files under `files:`"
            )


def plan_tournament(config: Config, *, fresh: bool, benching: bool) -> list[str]:
    """What a run would play. Nothing is built, started or written."""
    lines: list[str] = []
    if config.sandbox:
        find_bubblewrap()
    with read_store(None if fresh else config.database) as store:
        seed = config.seed or store.setting("drawn_seed") or "undrawn"
        stages = _stages(config, store, _versions(_roster(config)), seed, benching, lines.append)
    total = counted(sum(stage.expected for stage in stages), "match")
    return [*lines, f"In all, {total} to play, into {config.database}"]


def _roster(config: Config) -> Roster:
    entered = {name for division in config.divisions for name in division.bots}
    private = [config.path, *database_files(config.database)]
    return Roster(list(config.bots.values()), private, config.sandbox, playing=entered)


def _versions(roster: Roster) -> dict[str, Version]:
    return {name: Version(*roster.identity(name)) for name in roster.playing}


def _seed(config: Config, writer: Writer, audience: Audience) -> str:
    seed = config.seed or writer.setting("drawn_seed") or secrets.token_hex(16)
    if config.seed is None:
        writer.save_setting("drawn_seed", seed)
    if writer.setting("seed_digest") not in (None, derive(seed)):
        audience.tell("The seed has changed: it applies to new matches; --fresh starts over")
    writer.save_setting("seed_digest", derive(seed))
    return seed


def _stages(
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


class _Run:
    def __init__(
        self,
        config: Config,
        writer: Writer,
        dispatcher: Dispatcher,
        watch: EditWatch,
        audience: Audience,
        benching: bool,
    ) -> None:
        self._config, self._writer, self._dispatcher = config, writer, dispatcher
        self._watch, self._audience, self._benching = watch, audience, benching
        self._done = 0
        self._later = 0  # The matches expected of the divisions after this one.
        self._next_save = monotonic() + _SAVE_WAITING_SECONDS

    def play(self, stages: list[Stage], versions: dict[str, Version]) -> None:
        writer = self._writer
        ledgers = [Ledger(writer, stage.stored, self._config.trueskill) for stage in stages]
        for stage in stages:
            writer.save_division(stage.stored)
            for entrant in stage.stored.entrants:
                digests = versions[entrant.bot].digests if entrant.current else None
                writer.save_entrant(stage.stored, entrant, digests)
        writer.commit()
        try:
            for index, (stage, ledger) in enumerate(zip(stages, ledgers, strict=True)):
                self._later = sum(later.expected for later in stages[index + 1 :])
                while self._play_planned(stage, ledger):
                    pass
        except KeyboardInterrupt:
            # The interruption may have come halfway through entering a deal.
            writer.roll_back()
            with suppress(Exception):
                writer.save_waiting(self._dispatcher.waiting())
                self._commit()
            raise
        writer.save_waiting({})
        writer.commit()
        if self._done:
            self._audience.progress(self._config.name, self._done, self._done)

    def _play_planned(self, stage: Stage, ledger: Ledger) -> bool:
        """Play until the plan runs out or a bot is benched. Returns whether anything was played."""
        before, benched = self._done, False
        for result in self._dispatcher.play(stage.schedule.upcoming()):
            if result is None:
                self._catch_up(stage, before)
                continue
            deal, matches = result
            first_id = ledger.enter(deal, matches)
            self._done += len(matches)
            for number, match in enumerate(matches, first_id):
                for fault in match.result.faults:
                    self._audience.fault(fault, f"match {number} ({stage.division.name})")
            if benched := self._benching and self._bench(stage, ledger, deal):
                break
        if not benched:
            stage.stored.contest = stage.schedule.standings()
            self._writer.save_division(stage.stored)
        self._commit()
        return self._done > before

    def _catch_up(self, stage: Stage, done_before_plan: int) -> None:
        waiting = self._dispatcher.waiting()
        if monotonic() > self._next_save:
            self._next_save = monotonic() + _SAVE_WAITING_SECONDS
            self._writer.save_waiting(waiting)
        self._commit()
        total = done_before_plan + stage.schedule.expected_matches() + self._later
        self._audience.progress(stage.division.name, self._done + len(waiting), total)

    def _commit(self) -> None:
        self._watch.check()
        self._writer.commit()

    def _bench(self, stage: Stage, ledger: Ledger, deal: Deal) -> bool:
        benched = ledger.bench(deal, self._config.bench_after)
        for entrant in benched:
            self._audience.warn(
                f"{entrant.bot} is benched in {stage.division.name} after faults in "
                f"{counted(entrant.faults_in_a_row, 'match')} in a row; "
                "mend it, or pass --no-bench"
            )
        return bool(benched)
