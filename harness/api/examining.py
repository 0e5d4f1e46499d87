"""Runs one bot in this very process's care, for `check-bot` and `debug`.

These watch a bot's pipes themselves, so they fork a keeper. Only a command may call them.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from harness.api.results import Results
from harness.api.settings import MatchOptions, MatchSettings
from harness.authoring.checklist import Checklist, Finding
from harness.authoring.debug import Rerun, RerunDecision, choose_seat, rerun_decisions
from harness.authoring.trials import TrialRunner, on_match_cores, scenarios_of
from harness.errors import UsageError
from harness.execution.executor import Lineup
from harness.games import find_game, game_names
from harness.match.records import MatchRecord
from harness.processes.bot_process import Program
from harness.processes.keeper import go_on_under_keeper
from harness.processes.supervisor import Supervisor
from harness.reporter import Reporter
from harness.roster.spec import BotSpec
from harness.roster.workspace import Workspace
from harness.storage.store import read_store
from harness.storage.versions import stored_bot


@contextmanager
def checking(
    bot: str, game: str | None, given: MatchOptions, private: Sequence[Path], reporter: Reporter
) -> Iterator[tuple[str, Iterator[Finding]]]:
    """Give the bot's name, and the findings of its checks as they are made."""
    settings, options = MatchSettings(given), given.get("options") or {}
    if options and not game:
        raise UsageError("--option needs --game")
    lineup = settings.lineup([bot], game and find_game(game).name, private=private)
    (spec,) = lineup.roster.bots.values()
    games = [find_game(game).name] if game else list(filter(spec.plays, game_names()))
    settings.clocks = replace(settings.clocks, **spec.time)
    usual = [settings.conditions(name, None) for name in games]
    fixed = [find_game(games[0]).parse_option(key, str(options[key]))[0] for key in options]
    resources = replace(settings.resources, reuse=False)
    with (
        _program(lineup, reporter) as program,
        on_match_cores(resources.cores),
        Supervisor(resources) as supervisor,
    ):
        checklist = Checklist(TrialRunner(program, spec, supervisor, settings.seed))
        yield spec.name, checklist.run({each.game: scenarios_of(each, fixed) for each in usual})


@contextmanager
def rerunning(
    results: Results,
    rerun: Rerun,
    bot: str | None,
    given: MatchOptions,
    reporter: Reporter,
    on_stderr: Callable[[bytes], None],
) -> Iterator[Iterator[RerunDecision]]:
    """Give a bot's decisions as it makes them again. By default, the bot is the seat's own."""
    settings = MatchSettings(given | {"config": given.get("config") or results.config})
    record, seat = rerun.record, rerun.seat
    if bot is None:
        seat = choose_seat(record, seat, None)
    chosen = _bot_to_rerun(settings, results, rerun._replace(seat=seat), bot)
    # Nothing says that a stranger's program may run unconfined, unless the config does.
    settings.sandbox |= chosen.is_handed_in and not settings.config
    if seat is None:
        names = (chosen.name, chosen.former_name, chosen.name.partition("@")[0])
        seat = choose_seat(record, None, next(filter(record.spec.bots.count, names), chosen.name))
    seat = choose_seat(record, seat, None)
    lineup = settings.lineup([chosen], None, private=[results.path])
    if notice := _other_version(settings, lineup, record, seat):
        reporter.warn(notice)
    with _program(lineup, reporter) as program:
        yield rerun_decisions(rerun._replace(seat=seat), program, settings.resources, on_stderr)


def _bot_to_rerun(
    settings: MatchSettings, results: Results, rerun: Rerun, bot: str | None
) -> BotSpec:
    """Find the bot that was asked for, or else the seat's. Only the database may know its name."""
    record = rerun.record
    name, players = bot or record.spec.bots[rerun.seat or 0], record.spec.bots
    is_known = (settings.config and name in settings.config.bots) or (bot and os.path.exists(bot))
    if is_known and not (rerun.on_clock and name in players and not results.record_file):
        return settings.bot(name)
    if name in players and not results.record_file:
        label = record.spec.versions[players.index(name)]
        if stored := stored_bot(results.database, name, label):
            return stored
    if bot is None:
        raise UsageError(f"{results.path} does not say how to start {name}; give it as --bot BOT")
    return settings.bot(name)


def _other_version(
    settings: MatchSettings, lineup: Lineup, record: MatchRecord, seat: int
) -> str | None:
    """Say so if the bot is not the version that had that seat."""
    (name,), player, label = lineup.names, record.spec.bots[seat], record.spec.versions[seat]
    with read_store(settings.config and settings.config.database) as store:
        then = next((each for each in store.versions(player) if each.label == label), None)
    is_stored = bool(then and then.stored_at)
    # A `version:` label may hide an edit.
    is_edited = then and is_stored and lineup.roster.changes(name, then.digests)
    if lineup.version(name) == label and not is_edited:
        return None
    now = "has been edited since" if lineup.version(name) == label else f"is {lineup.version(name)}"
    advice = f"; to run that one, give --bot {player}@{label}" if is_stored else ""
    return (
        f"{name} is not the version that played: that was {player}@{label}, and this {now}{advice}"
    )


@contextmanager
def _program(lineup: Lineup, reporter: Reporter) -> Iterator[Program]:
    roster = lineup.roster
    with Workspace([*roster.bots.values()], roster.sandbox, reporter, roster) as (program,):
        go_on_under_keeper()
        yield program
