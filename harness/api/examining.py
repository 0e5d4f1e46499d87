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
from harness.contest.hand_ins import HandedIn
from harness.contest.screening import what_ran
from harness.errors import HarnessError, UsageError
from harness.execution.executor import Executor
from harness.execution.jobs import Job, WorkerDied
from harness.execution.pool import LocalPool
from harness.games import find_game, game_names
from harness.match.records import MatchRecord
from harness.reporter import Reporter
from harness.storage.rows import Submission
from harness.storage.store import read_store
from harness.storage.versions import Stored
from harness.versions.files import Claims
from harness.versions.manifest import Manifest, Variants
from harness.versions.snapshot import Snapshot


@contextmanager
def checking(
    bot: str, game: str | None, given: MatchOptions, private: Sequence[Path], reporter: Reporter
) -> Iterator[tuple[str, Iterator[Finding]]]:
    """Give the bot's name, and the findings of its checks as they are made."""
    settings = MatchSettings(given)
    if given.get("options") and not (game or settings.config):
        raise UsageError("--option needs --game")
    lineup = settings.lineup([_to_check(bot, settings, reporter)], reporter, private=private)
    ((name, snapshot),) = lineup.roster.bots.items()
    scenarios = _scenarios(settings, name, snapshot.manifest, game and find_game(game).name)
    resources = replace(settings.resources, reuse=False)
    with Executor(jobs=1).workers(lineup.roster, resources, reporter) as pool:
        yield name, _reports(pool, Check(name, snapshot, settings.seed, scenarios))


def _to_check(bot: str, settings: MatchSettings, reporter: Reporter) -> AnyBot:
    """Take an archive, or any path under a contest's config, as that contest takes a hand-in."""
    config, path = settings.config, Path(bot)
    rules = config and config.submissions
    is_hand_in = os.path.exists(bot) and (rules or is_archive(path.name))
    if settings.finder.knows(bot) or not is_hand_in:
        return bot

    def tell(submission: Submission) -> None:
        for text in filter(
            None, [what_ran(submission.main, submission.left_out), *submission.remarks]
        ):
            reporter.tell(text)

    settings.sandbox |= not rules
    hand_in = plain_hand_in(Path(os.path.abspath(path)))
    return HandedIn(hand_in.name, [hand_in], bool(rules and rules.dependencies), tell)


def _scenarios(
    settings: MatchSettings, name: str, bot: Manifest, game: str | None
) -> list[Scenario]:
    """List what to try: the config's divisions that the bot plays, or else all that it claims."""
    divisions = [
        each
        for each in settings.divisions
        if game in (None, each.conditions.game) and bot.plays(each.conditions)
    ]
    scenarios = [
        Scenario(each.name, settings.conditions_of(each, None, {name: bot}), 0)
        for each in divisions
    ]
    if settings.division and not divisions:
        raise UsageError(f"{name} does not play the division {settings.division.name}")
    for each in () if divisions else [game] if game else filter(bot.plays_game, game_names()):
        usual = settings.conditions(each, None, {name: bot})
        variants = bot.games.get(each, Variants())
        scenarios += scenarios_of(usual, variants, settings.given_options(find_game(each)))
    return [
        each._replace(conditions=replace(each.conditions, clocks=clocks))
        for each in scenarios
        for clocks in [replace(each.conditions.clocks, **bot.time)]
    ]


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
    """Give a bot's decisions as it makes them again. By default, the bot is the seat's own."""
    settings = MatchSettings(given | {"config": given.get("config") or results.config})
    record, seat = rerun.record, rerun.seat
    if bot is None:
        seat = choose_seat(record, seat, None)
    chosen = _bot_to_rerun(settings, results, rerun._replace(seat=seat), bot)
    lineup = settings.lineup([chosen], reporter, private=[results.path], tell_new=False)
    ((name, snapshot),) = lineup.roster.bots.items()
    if seat is None:
        names = (name, snapshot.local.stored_as, name.partition("@")[0])
        seat = choose_seat(record, None, next(filter(record.spec.bots.count, names), name))
    seat = choose_seat(record, seat, None)
    if notice := _other_version(settings, name, snapshot, record, seat):
        reporter.warn(notice)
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
    """Find the bot that was asked for, or else the seat's. Only the database may know its name."""
    record = rerun.record
    name, players = bot or record.spec.bots[rerun.seat or 0], record.spec.bots
    is_known = settings.finder.knows(name) or (bot and os.path.exists(bot))
    if name in players and not results.record_file and (rerun.on_clock or not is_known):
        label = record.spec.versions[players.index(name)]
        present = settings.config.bots.get(name) if settings.config else None
        spec = present or BotSpec(name, "", Path.cwd())
        # Nothing says that a stranger's program may run unconfined, unless the config does.
        stored = Stored(results.database, name, label).snapshot(Claims())
        settings.sandbox |= stored.is_handed_in and not settings.config
        settings.database = results.database
        return spec._replace(version=label, stored_as=name, later_settings=())
    if bot is None and not is_known:
        raise UsageError(f"{results.path} does not say how to start {name}; give it as --bot BOT")
    return name


def _other_version(
    settings: MatchSettings, name: str, bot: Snapshot, record: MatchRecord, seat: int
) -> str | None:
    """Say so if the bot is not the version that had that seat."""
    player, label = record.spec.bots[seat], record.spec.versions[seat]
    with read_store(settings.database) as store:
        then = store.version(player, label)
    is_stored = bool(then and then.stored_at)
    # A `version:` label may hide an edit.
    is_edited = then and is_stored and bot.changes_since(then.fingerprint)
    if bot.label == label and not is_edited:
        return None
    now = "has been edited since" if bot.label == label else f"is {bot.label}"
    advice = f"; to run that one, give --bot {player}@{label}" if is_stored else ""
    return (
        f"{name} is not the version that played: that was {player}@{label}, and this {now}{advice}"
    )
