"""Plays a range of a bot's git revisions."""

import json
import math
import os
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Unpack

from harness import limits
from harness.api.experiments import ExperimentOptions, ExperimentSettings, Prepared
from harness.api.single_match import play_all
from harness.config.bots import BotSpec, parse_bot
from harness.errors import UsageError
from harness.execution.dispatcher import Dispatcher
from harness.execution.lineup import Lineup
from harness.games.failures import as_harness_errors
from harness.paths import StrPath
from harness.reporter import Reporter
from harness.runs.experiment import Subject, describe_fault
from harness.runs.history import Commit, History, HistoryRun, name_revisions
from harness.runs.loop import Run
from harness.storage.record_files import to_json
from harness.storage.store import read_store
from harness.storage.writer import Writer, write_store
from harness.versions.revisions import commits_between
from harness.versions.snapshot import Snapshot


class PreparedHistory(Prepared[History]):
    """A history that is ready to play.

    Each revision gets a pool of its own, so a revision that does not build stops no other. All play
    the same anchors: the caller's opponents, or else the first revision that works.
    """

    experiment: HistoryRun

    def play(self, reporter: Reporter) -> History:
        """Play each revision that still needs matches. Raises UsageError if none can be played."""
        run = self.experiment
        settings = self.settings
        names = [*dict.fromkeys(commit.name for commit in run.history.revisions if commit.name)]
        with settings.lock_database(), write_store(settings.database) as writer:
            anchors = run.dealer.opponents or [self._choose_anchor(names, writer, reporter)]
            settings.store_files(self._lineup(anchors))
            run.begin(anchors, writer, settings.resources, reporter, settings.seed_is_drawn)
            waiting = list(filter(run.needs_matches, names))
            if waiting:
                # Build the anchors alone first, so that their failure is not blamed on a revision.
                with settings.open_pool(self._lineup(anchors), reporter):
                    pass
            for number, name in enumerate(waiting, 1):
                if not run.failure:
                    reporter.begin_stage(f"Playing {name}, {number} of {len(waiting)}")
                    self._play_revision(name, writer, reporter)
            run.finish()
        result = run.result()
        if not run.failure and all(commit.elo is None for commit in result.revisions):
            raise _nothing_plays(result.revisions)
        return result

    def _lineup(self, names: Collection[str]) -> Lineup:
        """Return the history's lineup with only these bots in its roster."""
        whole = self.experiment.dealer.lineup
        bots = {name: bot for name, bot in whole.roster.bots.items() if name in names}
        return whole._replace(roster=whole.roster._replace(bots=bots))

    def _choose_anchor(self, names: list[str], writer: Writer, reporter: Reporter) -> str:
        """Return the first revision that can finish a match, or raise UsageError if none can."""
        run = self.experiment
        for name in names:
            version = run.dealer.lineup.version(name)
            _, has_finished = writer.careers.get((name, version), (0, False))
            problem = None if has_finished else self._try_alone(name, reporter)
            if not problem:
                return name
            run.problems[name] = problem
        raise _nothing_plays(run.result().revisions)

    def _try_alone(self, name: str, reporter: Reporter) -> str | None:
        """Play one deal among a revision's copies. Return its problem, or None if it works."""
        lineup = self._lineup([name])
        dealer = self.experiment.dealer._replace(opponents=[name])
        specs = dealer.specs(0, Subject(name), seeds_by_seat=False)
        try:
            with self.settings.open_pool(lineup, reporter) as pool:
                matches = play_all(Dispatcher(pool, lineup.roster, reporter), specs)
        except UsageError as error:
            return str(error).removeprefix(f"bot {name}: ")
        faults = [fault for match in matches for fault in match.result.faults]
        if len(faults) < dealer.conditions.players * len(matches):
            return None
        return f"it faulted in every seat of a deal. The last was {describe_fault(faults[-1])}"

    def _play_revision(self, name: str, writer: Writer, reporter: Reporter) -> None:
        run = self.experiment
        settings = self.settings
        lineup = settings.store_files(self._lineup([name, *run.dealer.opponents]))
        with ExitStack() as stack:
            try:
                pool = stack.enter_context(settings.open_pool(lineup, reporter))
            except UsageError as error:
                run.problems[name] = str(error).removeprefix(f"bot {name}: ")
                return
            run.choose_revision(name)
            run.play(Run(pool, lineup.roster, settings.resources, writer, reporter), False)


def _nothing_plays(revisions: list[Commit]) -> UsageError:
    last = revisions[-1]
    return UsageError(f"no revision can be played. At {last.commit[:7]}: {last.problem}")


def prepare_history(
    revisions: StrPath, matches: int | None, given: ExperimentOptions, reporter: Reporter
) -> PreparedHistory:
    """Check the arguments of `history` and freeze each revision, or raise UsageError."""
    settings = ExperimentSettings(given)
    budget = given.get("max_matches")
    if matches is not None and budget is not None:
        raise UsageError("--matches plays a fixed number, so leave out --max-matches")
    if matches is not None and not 1 <= matches <= limits.MATCHES_PER_BOT:
        raise UsageError(f"--matches is from 1 to {limits.MATCHES_PER_BOT:,}")
    config_bots = settings.config.bots if settings.config else None
    bot = parse_bot(os.fspath(revisions), Path.cwd(), config_bots)
    base_name = bot.name.replace(f"@{bot.version}", "", 1)
    opponents = settings.lineup(settings.against, reporter, private=settings.private_files)
    commits, frozen, skipped = _freeze_each(bot, settings, reporter)
    if not frozen:
        raise _nothing_plays(commits)

    # The conditions are chosen to suit the opponents and the newest revision.
    _, newest = frozen[-1]
    playing = opponents.manifests | {base_name: newest.manifest}
    dealer = settings.dealer_for(opponents, opponents.names, playing)
    conditions = dealer.conditions
    for commit, snapshot in frozen:
        if not snapshot.manifest.plays(conditions):
            commit.problem = f"it does not play {conditions.game} at this table"
    frozen = [(commit, snapshot) for commit, snapshot in frozen if not commit.problem]
    with read_store(settings.database) as store:
        name_revisions(frozen, base_name, opponents.roster.bots, store)
    versions = {commit.name: snapshot for commit, snapshot in frozen if commit.name}
    opponents.roster.bots.update(versions)

    if budget is None:
        deals = math.ceil((matches or limits.HISTORY_MATCHES) / conditions.players)
    else:
        # With no opponents given, one revision is the anchor, and has no deals of its own.
        challengers = len(versions) if settings.against else len(versions) - 1
        least = max(1, challengers) * conditions.players
        deals = budget // least
        if deals < 1:
            raise UsageError(f"--max-matches: one deal for each revision takes {least} matches")
    history = History(
        revisions=commits,
        skipped=skipped,
        bot=base_name,
        against=[],
        game=conditions.game,
        players=conditions.players,
        options=conditions.options,
        seed="",
    )
    return PreparedHistory(HistoryRun(history, dealer, settings.margin, deals), settings)


def _freeze_each(
    bot: BotSpec, settings: ExperimentSettings, reporter: Reporter
) -> tuple[list[Commit], list[tuple[Commit, Snapshot]], list[str]]:
    """Freeze the bot at each commit of its range, and return three lists.

    The first has the commits that changed the bot. The second pairs each of those with its
    snapshot, leaving out any at which the bot cannot be read. The third has the hashes of the
    commits that changed nothing.
    """
    old, dots, new = bot.version.partition("..")
    if not (old and dots) or new.startswith("."):
        raise UsageError("give a bot in git and a range, as in mybot@HEAD~10..HEAD")
    log = commits_between(bot.git_place, old, new or "HEAD")
    commits: list[Commit] = []
    frozen: list[tuple[Commit, Snapshot]] = []
    skipped = []
    for done, (sha, subject) in enumerate(log):
        reporter.preparing(done, len(log))
        commit = Commit(sha, subject)
        revision = bot._replace(name=sha[:7], version=sha, stored_as="")
        try:
            lineup = settings.lineup(
                [revision], reporter, private=settings.private_files, tell_new=False
            )
        except UsageError as error:
            commit.problem = str(error).removeprefix(f"bot {sha[:7]}: at the revision {sha}, ")
            commits.append(commit)
            continue
        (snapshot,) = lineup.roster.bots.values()
        if commits and commits[-1].version and _is_same_version(snapshot, frozen[-1][1]):
            skipped.append(sha)
        else:
            commit.version = snapshot.label
            commits.append(commit)
            frozen.append((commit, snapshot))
    return commits, frozen, skipped


def _is_same_version(one: Snapshot, other: Snapshot) -> bool:
    """Compare by content, since a `version:` label may hide an edit and none covers `games`."""
    return (one.fingerprint, one.manifest.games) == (other.fingerprint, other.manifest.games)


@as_harness_errors()
def history(
    revisions: StrPath, *, matches: int | None = None, **settings: Unpack[ExperimentOptions]
) -> dict[str, Any]:
    """Rate each of a bot's git revisions, as `harness history` does.

    `revisions` is `PATH@OLD..NEW`, as in "mybot@HEAD~10..HEAD". NEW is HEAD if it is left out. Each
    commit that changed the bot plays `matches` matches, 200 by default, against the bots in
    `against`, or else against the first revision that works. `max_matches` takes the place of
    `matches`, and is shared evenly among the revisions. The other keywords are those of `compare`.

    Returns the dict that `--json` prints. Its "revisions" are oldest first, each with its "commit",
    "elo" and "verdict", or with the "problem" that kept it from playing. Raises UsageError for a
    wrong argument, or if no revision can be played. Raises HarnessError if the run cannot finish,
    as when an opponent faults in match after match.
    """
    result = prepare_history(revisions, matches, settings, Reporter()).play_or_raise()
    plain: dict[str, Any] = json.loads(to_json(result))
    return plain
