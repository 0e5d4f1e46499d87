"""Checks a bot, or asks it a stored match's questions again, as a job of a worker."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from harness.api.lineups import AnyBot
from harness.api.results import Results
from harness.api.settings import MatchOptions, MatchSettings
from harness.authoring.checklist import Check, Finding
from harness.authoring.debug import Rerun, RerunDecision, RerunJob, choose_seat
from harness.authoring.trials import Scenario, scenarios_of
from harness.config.bots import BotSpec
from harness.contest.downloads import plain_hand_in
from harness.contest.file_names import is_archive
from harness.contest.hand_ins import SubmissionSource
from harness.contest.screening import describe_files
from harness.errors import HarnessError, UsageError
from harness.execution.executor import Executor
from harness.execution.jobs import Job, WorkerDied
from harness.execution.pool import LocalPool
from harness.games import find_game, game_names
from harness.match.records import MatchRecord
from harness.reporter import Reporter
from harness.storage.contest_rows import Submission
from harness.storage.store import read_store
from harness.storage.versions import Stored
from harness.versions.files import Claims
from harness.versions.manifest import Manifest, Variants
from harness.versions.snapshot import Snapshot


@contextmanager
def checking(
    bot: str, game: str | None, given: MatchOptions, private: Sequence[Path], reporter: Reporter
) -> Iterator[tuple[str, Iterator[Finding]]]:
    """Run the checks of `check-bot`. Gives the bot's name, and the findings as they are made.

    With no `game`, it is checked at every game that it plays. It does not get the `private` files.
    Raises UsageError for a wrong bot or setting, and HarnessError if the worker dies.
    """
    settings = MatchSettings(given)
    if given.get("options") and not (game or settings.config):
        raise UsageError("--option needs --game")
    lineup = settings.lineup([_bot_to_check(bot, settings, reporter)], reporter, private=private)
    ((name, snapshot),) = lineup.roster.bots.items()
    if game:
        game = find_game(game).name
    scenarios = _scenarios(settings, name, snapshot.manifest, game)
    resources = replace(settings.resources, reuse=False)
    with Executor(jobs=1).workers(lineup.roster, resources, reporter) as pool:
        yield name, _reports(pool, Check(name, snapshot, settings.seed, scenarios))


def _bot_to_check(bot: str, settings: MatchSettings, reporter: Reporter) -> AnyBot:
    """Return the bot to check, as a hand-in if it is an archive or a path under a contest's config.

    For an archive outside any contest, this turns on the sandbox in `settings`.
    """
    path = Path(bot)
    rules = settings.config.submissions if settings.config else None
    is_hand_in = os.path.exists(bot) and (rules or is_archive(path.name))
    if settings.finder.knows(bot) or not is_hand_in:
        return bot

    def tell(submission: Submission) -> None:
        remarks = [describe_files(submission.main, submission.left_out), *submission.remarks]
        for remark in filter(None, remarks):
            reporter.tell(remark)

    if not rules:  # An archive may be a stranger's, and no contest says how to run it.
        settings.sandbox = True
    hand_in = plain_hand_in(Path(os.path.abspath(path)))
    return SubmissionSource(hand_in.name, [hand_in], bool(rules and rules.dependencies), tell)


def _scenarios(
    settings: MatchSettings, name: str, bot: Manifest, game: str | None
) -> list[Scenario]:
    """List what to try: the config's divisions that the bot plays, or else all its variants."""
    divisions = [
        division
        for division in settings.divisions
        if game in (None, division.conditions.game) and bot.plays(division.conditions)
    ]
    if settings.division and not divisions:
        raise UsageError(f"{name} does not play the division {settings.division.name}")
    scenarios = [
        Scenario(division.name, settings.conditions_of(division, None, {name: bot}), 0)
        for division in divisions
    ]
    if not divisions:
        games = [game] if game else filter(bot.plays_game, game_names())
        for game_name in games:
            usual = settings.conditions(game_name, None, {name: bot})
            variants = bot.games.get(game_name, Variants())
            scenarios += scenarios_of(usual, variants, settings.given_options(find_game(game_name)))
    return [_with_time_odds(scenario, bot) for scenario in scenarios]


def _with_time_odds(scenario: Scenario, bot: Manifest) -> Scenario:
    """Put the bot's own clocks, if it has any, in place of the scenario's."""
    clocks = replace(scenario.conditions.clocks, **bot.time)
    return scenario._replace(conditions=replace(scenario.conditions, clocks=clocks))


def _reports(pool: LocalPool, job: Job) -> Iterator[Any]:
    for _, report in pool.run([job]):
        if isinstance(report, WorkerDied):
            raise HarnessError("the worker that ran the bot has died")
        yield report


@contextmanager
def rerunning(
    results: Results,
    rerun: Rerun,
    bot: str | None,
    given: MatchOptions,
    reporter: Reporter,
    on_stderr: Callable[[bytes], None],
) -> Iterator[Iterator[RerunDecision]]:
    """Ask a bot one seat's questions of a stored match again, and give its decisions as they come.

    By default, the bot is the one that had the seat. `on_stderr` gets whatever it prints. Raises
    UsageError if the bot or the seat cannot be found, and HarnessError if the worker dies.
    """
    settings = MatchSettings(given | {"config": given.get("config") or results.config})
    record = rerun.record
    seat = rerun.seat
    if bot is None:
        seat = choose_seat(record, seat, None)
    chosen = _bot_to_rerun(settings, results, rerun._replace(seat=seat), bot)
    lineup = settings.lineup([chosen], reporter, private=[results.path], tell_new=False)
    ((name, snapshot),) = lineup.roster.bots.items()
    if seat is None:
        # The match may know the bot by its stored name, or by its name without a version.
        names = (name, snapshot.local.stored_as, name.partition("@")[0])
        player = next((known for known in names if known in record.spec.bots), name)
        seat = choose_seat(record, None, player)
    seat = choose_seat(record, seat, None)
    warning = _version_warning(settings, name, snapshot, record, seat)
    if warning:
        reporter.warn(warning)
    memory = settings.resources.memory if rerun.on_clock else None
    resources = replace(settings.resources, memory=memory, reuse=False)
    job = RerunJob(name, snapshot, rerun._replace(seat=seat))

    def decisions(pool: LocalPool) -> Iterator[RerunDecision]:
        for report in _reports(pool, job):
            if isinstance(report, bytes):
                on_stderr(report)
            else:
                yield report

    with Executor(jobs=1).workers(lineup.roster, resources, reporter, rerun.on_clock) as pool:
        yield decisions(pool)


def _bot_to_rerun(
    settings: MatchSettings, results: Results, rerun: Rerun, bot: str | None
) -> AnyBot:
    """Return the bot that was asked for, or else the one that had the seat.

    The stored version that played is used for a rerun on the clock, or if the name means nothing
    outside the database. `settings` then gets that database, and the sandbox if it is needed.
    """
    record = rerun.record
    players = record.spec.bots
    name = bot or players[rerun.seat or 0]
    is_known = settings.finder.knows(name) or (bot and os.path.exists(bot))
    if name in players and not results.record_file and (rerun.on_clock or not is_known):
        label = record.spec.versions[players.index(name)]
        configured = settings.config.bots.get(name) if settings.config else None
        spec = configured or BotSpec(name, "", Path.cwd())
        stored = Stored(results.database, name, label).snapshot(Claims())
        # A hand-in is a stranger's program, so only a config can let it out of the sandbox.
        if stored.is_handed_in and not settings.config:
            settings.sandbox = True
        settings.database = results.database
        return spec._replace(version=label, stored_as=name, later_settings=())
    if bot is None and not is_known:
        raise UsageError(f"{results.path} does not say how to start {name}; give it as --bot BOT")
    return name


def _version_warning(
    settings: MatchSettings, name: str, bot: Snapshot, record: MatchRecord, seat: int
) -> str | None:
    """Return a warning if the bot is not the version that had that seat, or else None."""
    player = record.spec.bots[seat]
    label = record.spec.versions[seat]
    with read_store(settings.database) as store:
        played = store.version(player, label)
    is_stored = bool(played and played.stored_at)
    # A `version:` label may hide an edit.
    is_edited = played and is_stored and bot.changes_since(played.fingerprint)
    if bot.label == label and not is_edited:
        return None
    now = "has been edited since" if bot.label == label else f"is {bot.label}"
    advice = f"; to run that one, give --bot {player}@{label}" if is_stored else ""
    return (
        f"{name} is not the version that played: that was {player}@{label}, and this {now}{advice}"
    )
