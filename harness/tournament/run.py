"""A tournament from its config to the last stored match."""

import secrets

from harness.config.model import Config
from harness.errors import UsageError
from harness.paths import database_files
from harness.processes.sandbox import find_bubblewrap
from harness.results.database import set_aside, sole_writer
from harness.results.store import read_store
from harness.results.writer import Writer, write_store
from harness.roster.prepare import Roster
from harness.roster.watch import EditWatch
from harness.running.audience import Audience
from harness.running.dispatcher import Dispatcher
from harness.seeds import derive
from harness.text import counted
from harness.tournament.director import Director
from harness.tournament.enrolment import Version
from harness.tournament.stages import set_stages
from harness.tournament.venue import Venue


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
            with write_store(config.database, private=config.sandbox) as writer:
                seed = _seed(config, writer, audience)
                stages = set_stages(config, writer, versions, seed, benching, audience)
                if not any(stage.expected for stage in stages):
                    stored = counted(writer.last_match_id(), "match")
                    audience.tell(f"Nothing left to play: {stored} in {config.database}")
                elif writer.last_match_id():
                    audience.tell(f"Resuming after {counted(writer.last_match_id(), 'match')}")
                dispatcher = Dispatcher(pool, audience.warn, writer.waiting())
                Director(config, writer, dispatcher, watch, audience, benching).play(
                    stages, versions
                )
    _warn_of_changes(roster, versions, audience)


def _warn_of_changes(roster: Roster, versions: dict[str, Version], audience: Audience) -> None:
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


def plan_tournament(config: Config, audience: Audience, *, fresh: bool, benching: bool) -> int:
    """Say what a run would play, and return how many matches. Nothing is built or written."""
    if config.sandbox:
        find_bubblewrap()
    with read_store(None if fresh else config.database) as store:
        seed = config.seed or store.setting("drawn_seed") or "undrawn"
        stages = set_stages(config, store, _versions(_roster(config)), seed, benching, audience)
    return sum(stage.expected for stage in stages)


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
