"""Plays a match, a comparison or a tournament.

None of these prints, forks its caller, or touches any process but those that it starts. What they
have to say goes to a `Reporter`: the commands' own, or else the one that logs it.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from harness.api.results import Match, Results, StrPath
from harness.api.settings import AnyBot, Lineup, MatchOptions, MatchSettings
from harness.authoring.compare import Comparison, ComparisonRun, ComparisonSpec
from harness.config.load import load_config
from harness.config.values import parse_real
from harness.errors import HarnessError, UsageError
from harness.execution.dispatcher import Dispatcher
from harness.execution.executor import Executor
from harness.games.registry import own_errors
from harness.match.records import MatchRecord, unpack_moves
from harness.reporter import Reporter
from harness.tournament.run import TournamentRun


class SingleMatch:
    """One match outside any tournament, ready to be played."""

    def __init__(
        self, game: str, bots: Sequence[AnyBot], given: MatchOptions, private: Sequence[Path] = ()
    ) -> None:
        self._settings = settings = MatchSettings(given)
        conditions = settings.conditions(game, len(bots))
        self._lineup = lineup = settings.lineup(bots, conditions.game, private=private)
        self.spec = lineup.match_spec(conditions, lineup.names, settings.seed)
        self.specs = [self.spec]  # As the dispatcher takes a group of matches.

    def play(self, reporter: Reporter) -> Match:
        with self._settings.pool(self._lineup, Executor(jobs=1), reporter, reuse=False) as pool:
            _, (match,) = next(filter(None, Dispatcher(pool, reporter.warn).play([self])))
        return Match.of(MatchRecord(self.spec, match.result, unpack_moves(match.play)))


class PreparedComparison(NamedTuple):
    """A comparison that is ready to be played. Its `run` has a result at any time."""

    run: ComparisonRun
    settings: MatchSettings
    lineup: Lineup
    executor: Executor

    def play(self, reporter: Reporter) -> Comparison:
        with self.settings.pool(self.lineup, self.executor, reporter, reuse=True) as pool:
            self.run.play(pool, reporter)
        return self.run.result()


def prepare_comparison(
    new: AnyBot,
    old: AnyBot,
    game: str,
    players: int | None,
    against: Sequence[AnyBot],
    margin: float | str,
    max_matches: int,
    executor: Executor,
    given: MatchOptions,
) -> PreparedComparison:
    settings = MatchSettings(given)
    conditions = settings.conditions(game, players)
    if max_matches < 2 * conditions.players:
        raise UsageError(f"--max-matches: one deal alone takes {2 * conditions.players} matches")
    bots, travelling = [new, old, *(_listed(against) or [old])], bool(executor.scheduler)
    lineup = settings.lineup(bots, conditions.game, travelling=travelling, first_apart=True)
    spec = ComparisonSpec(
        new=lineup.names[0],
        old=lineup.names[1],
        opponents=lineup.names[2:],
        versions={name: lineup.version(name) for name in lineup.names},
        conditions=conditions,
        seed=settings.seed,
        margin=parse_real(str(margin), 0.001, 0.5),
        max_matches=max_matches,
    )
    return PreparedComparison(ComparisonRun(spec), settings, lineup, executor)


@own_errors()
def play_match(game: str, bots: Sequence[AnyBot], **settings: Unpack[MatchOptions]) -> Match:
    """Play one match, with the bots seated in the order given.

    A bot is a BOT string, or an SDK class, which plays in this process with no clock.
    """
    return SingleMatch(game, _listed(bots), settings).play(Reporter())


@own_errors()
def compare(
    new: AnyBot,
    old: AnyBot,
    *,
    game: str,
    players: int | None = None,
    against: Sequence[AnyBot] = (),
    margin: float = 0.02,
    max_matches: int = 50_000,
    jobs: int | None = None,
    scheduler: str | None = None,
    insecure: bool = False,
    **settings: Unpack[MatchOptions],
) -> Comparison:
    """Find out whether one bot is better than another, as `harness compare` does.

    It raises HarnessError if a bot faults in match after match.
    """
    executor = Executor(jobs, scheduler, insecure)
    prepared = prepare_comparison(
        new, old, game, players, against, margin, max_matches, executor, settings
    )
    result = prepared.play(Reporter())
    if prepared.run.failure:
        raise HarnessError(prepared.run.failure)
    return result


@own_errors()
def run_tournament(
    config: StrPath | Mapping[str, Any],
    *,
    database: StrPath | None = None,
    fresh: bool = False,
    bench: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    insecure: bool = False,
    reporter: Reporter | None = None,
) -> Results:
    """Play what a config has left to play, as `harness tournament` does, and open its results.

    The config is a file, or a mapping of the same keys whose paths are from the working folder.
    """
    source = config if isinstance(config, Mapping) else Path(config)
    other = None if database is None else Path(database)
    loaded = load_config(source, database=other, run_here=not scheduler)
    run = TournamentRun(loaded, reporter or Reporter(), fresh=fresh, benching=bench)
    run.play(Executor(jobs, scheduler, insecure))
    return Results(loaded.path, loaded)


def _listed(bots: Sequence[AnyBot]) -> list[AnyBot]:
    """Take one bot on its own for a list of one, and not for a list of letters."""
    return list(bots) if isinstance(bots, Sequence) and not isinstance(bots, str) else [bots]
