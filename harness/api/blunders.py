"""Finds a bot's blunders in stored matches, and asks a bot the saved ones again."""

import json
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, Unpack, cast

from msgspec.structs import replace

from harness import limits
from harness.api.results import Results, named_divisions, open_results
from harness.api.settings import MatchOptions, MatchSettings, refuse_unknown_settings
from harness.authoring.blunders.asking import Ask
from harness.authoring.blunders.findings import Analysis, Finding, totals
from harness.authoring.blunders.positions import analyst_of
from harness.authoring.blunders.saved import add_findings, earlier_findings, read_findings
from harness.authoring.blunders.search import LEAST_PLAYOUTS, Case, Search
from harness.authoring.blunders.selection import Selection
from harness.authoring.blunders.suite import Retest, retest
from harness.errors import UsageError
from harness.execution.executor import Executor
from harness.execution.jobs import JobPool
from harness.execution.lineup import Lineup
from harness.games import Stream, find_game
from harness.games.failures import as_harness_errors
from harness.match.records import Clocks, MatchRecord
from harness.match.referee import initial_state
from harness.match.replay import steps
from harness.paths import StrPath
from harness.reporter import Reporter
from harness.storage.record_files import RecordFile, to_json
from harness.text import counted

DEFAULT_JUDGE = "builtin:strong"
_JUDGES_LIMITS = ("move_time", "bank", "startup_time", "memory", "cores", "sandbox")


class BlunderOptions(TypedDict, total=False):
    """The keyword arguments of `blunders`, which are the flags of the command."""

    match: int | Sequence[int] | None
    seat: int | None
    division: str | None
    all: bool
    max_matches: int | None
    playouts: int | None
    judge: StrPath | None
    save: StrPath | None
    seed: int | str | None
    move_time: str | None
    bank: str | None
    startup_time: str | None
    memory: str | None
    cores: int | None
    sandbox: bool
    jobs: int | None
    scheduler: str | None
    insecure: bool


class BlunderReport(NamedTuple):
    """What a search for blunders found. `analysis` is the part that `--json` prints."""

    analysis: Analysis
    findings: list[Finding]  # The worst first.
    records: list[MatchRecord]  # All that were looked through.

    def worst_record(self) -> MatchRecord:
        """Return the match of the worst blunder, or the last match if there is no blunder."""
        if not self.findings:
            return self.records[-1]
        return next(filter(self.findings[0].is_from, self.records))


def find_blunders(
    results: Results, bot: str, given: BlunderOptions, reporter: Reporter
) -> BlunderReport:
    """Look through a bot's matches, with the arguments and the errors of `blunders`."""
    refuse_unknown_settings(given, BlunderOptions.__optional_keys__)
    playouts = given.get("playouts")
    save_as = given.get("save")
    save = Path(save_as) if save_as else None
    if playouts is not None and not LEAST_PLAYOUTS <= playouts <= limits.PLAYOUTS:
        raise UsageError(f"--playouts is from {LEAST_PLAYOUTS} to {limits.PLAYOUTS:,}")
    if save:
        earlier_findings(save)  # A file of another kind is refused before the work, not after it.
    seated = _matches_with_seats(results, bot, given, reporter)
    settings = _judges_settings(given, results)
    judge = _freeze_alone(settings, given.get("judge") or DEFAULT_JUDGE, [results.path], reporter)
    # The judge gets the default clocks. Under a match's short ones, its answers would vary by run.
    clocks = settings.clocks_from(Clocks())
    cases = [_checked_case(record, seats, judge, clocks, playouts) for record, seats in seated]
    search = Search(cases, judge, settings.seed, reporter)
    executor = Executor(given.get("jobs"), given.get("scheduler"), given.get("insecure", False))
    with _workers(executor, settings, judge, reporter) as pool:
        findings = search.run(pool)
    if save:
        total = add_findings(save, findings)
        reporter.tell(f"{save} now holds {counted(total, 'position')}")
    listed = [finding.blunder for finding in findings]
    analysis = Analysis(
        blunders=listed,
        phases=totals(listed, "phase"),
        kinds=totals(listed, "kind"),
        bot=bot,
        versions=sorted({record.spec.versions[seat] for record, seats in seated for seat in seats}),
        judge=judge.names[0],
        matches=[record.id for record, _ in seated],
        decisions=search.decisions,
        differences=search.candidates,
        playouts=search.playouts,
        seed=settings.seed,
    )
    return BlunderReport(analysis, findings, [record for record, _ in seated])


def _judges_settings(given: BlunderOptions, results: Results) -> MatchSettings:
    """Check the judge's limits. The default seed is fixed, so that two runs find the same."""
    settings = {key: value for key, value in given.items() if key in _JUDGES_LIMITS}
    settings["seed"] = 1 if given.get("seed") is None else given["seed"]
    settings["config"] = results.config
    return MatchSettings(cast(MatchOptions, settings))


def _matches_with_seats(
    results: Results, bot: str, given: BlunderOptions, reporter: Reporter
) -> list[tuple[MatchRecord, list[int]]]:
    """Read the matches to look through, each with the bot's seats in it."""
    ids = given.get("match")
    ids = [ids] if isinstance(ids, int) else list(dict.fromkeys(ids or ()))
    most = given.get("max_matches")
    if most is None:
        most = limits.BLUNDER_MATCHES
    if not 1 <= most <= limits.MOST_BLUNDER_MATCHES or len(ids) > limits.MOST_BLUNDER_MATCHES:
        raise UsageError(f"one run takes from 1 to {limits.MOST_BLUNDER_MATCHES:,} matches")
    with results.reading() as source:
        divisions = named_divisions(source.divisions, given.get("division"))
        selection = Selection(bot, given.get("seat"), divisions)
        if ids:
            matches = list(map(source.match, ids))
        elif isinstance(source, RecordFile):
            matches = list(source.matches())
        else:
            matches = list(islice(selection.latest(source, given.get("all", False)), most + 1))
            if len(matches) > most:
                reporter.tell(f"Taking the latest {counted(most, 'match')}, as --max-matches says")
            matches = matches[:most][::-1]  # Back into schedule order.
        return [(source.record(match), selection.required_seats(match)) for match in matches]


def _checked_case(
    record: MatchRecord, seats: list[int], judge: Lineup, clocks: Clocks, playouts: int | None
) -> Case:
    """Check that a match replays, and that the game's analyst and the judge can handle it."""
    deque(steps(record), maxlen=0)  # Replaying raises an error for a record that breaks the rules.
    conditions = replace(record.spec.conditions, clocks=clocks)
    analyst = analyst_of(conditions)
    # Try one redeal, so that an analyst that cannot do so fails before any work is done.
    analyst.redeal(initial_state(record.spec), seats[0], Stream())
    ((name, manifest),) = judge.manifests.items()
    if not manifest.plays(conditions):
        table = record.division or f"{conditions.game} at this match's table"
        raise UsageError(f"{name} does not play {table}; give another --judge")
    return Case(record, seats, conditions, playouts or analyst.playouts)


def _freeze_alone(
    settings: MatchSettings, bot: StrPath, private: list[Path], reporter: Reporter
) -> Lineup:
    """Freeze one bot that is to be asked about positions, with a private copy of its `state`."""
    lineup = settings.lineup([bot], reporter, private=private)
    if lineup.guests:
        raise UsageError(f"{lineup.names[0]} is a class, and a judge must be a BOT string")
    bots = {
        name: replace(snapshot, local=replace(snapshot.local, shares_state=False))
        for name, snapshot in lineup.roster.bots.items()
    }
    return lineup._replace(roster=lineup.roster._replace(bots=bots))


@contextmanager
def _workers(
    executor: Executor, settings: MatchSettings, lineup: Lineup, reporter: Reporter
) -> Iterator[JobPool]:
    resources = replace(settings.resources, reuse=False)
    with executor.open_for_jobs(lineup.roster, resources, reporter) as pool:
        yield pool


def retest_positions(
    bot: str, path: Path, game: str | None, given: MatchOptions, reporter: Reporter
) -> tuple[str, list[Retest]]:
    """Ask a bot the positions saved in a file. Returns its name, and what it does in each.

    A `game` keeps only that game's positions. Raises UsageError if the file is not one of saved
    blunders, or if the bot plays none of its positions.
    """
    if given.get("options"):
        raise UsageError("a saved position has its own options; leave out --option")
    settings = MatchSettings(given)
    saved = read_findings(path)
    lineup = _freeze_alone(settings, bot, [path], reporter)
    ((name, manifest),) = lineup.manifests.items()
    wanted = saved
    if game:
        wanted = [finding for finding in saved if finding.blunder.game == find_game(game).name]
    findings = [finding for finding in wanted if manifest.plays(finding.position.conditions)]
    if saved and not findings:
        raise UsageError(f"{path} has no position of {game or 'a game'} that {name} plays")
    left_out = len(wanted) - len(findings)
    if left_out:
        reporter.warn(f"{name} does not play the game of {counted(left_out, 'position')}")
    asks = []
    for finding in findings:
        position = finding.position
        blunder = finding.blunder
        clocks = settings.clocks_from(position.conditions.clocks)
        conditions = replace(position.conditions, clocks=clocks)
        asks.append(
            Ask.of(lineup, conditions, position, blunder.seat, [blunder.decision], settings.seed)
        )
    with _workers(Executor(), settings, lineup, reporter) as pool:
        return name, retest(pool, findings, asks, settings.seed, reporter)


@as_harness_errors()
def blunders(
    source: StrPath | Results,
    bot: str,
    *,
    database: StrPath | None = None,
    **settings: Unpack[BlunderOptions],
) -> dict[str, Any]:
    """Find the decisions that cost a bot most, as `harness blunders` does.

    `source` is `Results`, or the path of a config, a database or a saved record. `bot` is the bot's
    name there, or `NAME@VERSION`. A judge is asked at each of the bot's decisions, and where it
    chooses otherwise, playouts measure the loss. By default, this looks through the latest 10
    losses of the version that played last.

    - `database` takes the place of a config's database. It cannot go with `Results`.
    - `match` is an id, or a list of ids, of the matches to take, won or lost.
    - `max_matches` takes that many of the latest matches, and `all=True` takes wins too.
    - `division` and `seat` keep only that division's matches, and that seat's decisions.
    - `judge` is a BOT string, "builtin:strong" by default. It cannot be a class.
    - `playouts` is the budget for each match, at least 200.
    - `save` is a file to add the blunders to, with their positions.
    - `seed` makes other playouts. Without it, they are the same each time.
    - `move_time`, `bank`, `startup_time`, `memory`, `cores` and `sandbox` limit the judge, as in
      `play_match`. `jobs`, `scheduler` and `insecure` are as for `run_tournament`.

    Returns the dict that `--json` prints. Its "blunders" are the worst first, each with its
    "match", its "decision", the actions "played" and "better", and its "loss". Raises UsageError
    for a wrong argument, or if the game or the judge cannot analyze a match. Raises HarnessError if
    the judge faults.

    >>> import harness, tempfile
    >>> bots = ["builtin:random", "builtin:greedy"]
    >>> match = harness.play_match("blokus", bots, seed=1, options={"variant": "duo"})
    >>> with tempfile.NamedTemporaryFile(suffix=".json") as file:
    ...     match.save(file.name)
    ...     found = blunders(file.name, "random", judge="builtin:greedy", playouts=200)
    >>> found["bot"], found["judge"], found["differences"] > 0
    ('random', 'greedy', True)
    """
    if isinstance(source, Results) and database is not None:
        raise UsageError("these results already have a database; give it to open_results instead")
    results = source if isinstance(source, Results) else open_results(source, database=database)
    report = find_blunders(results, bot, settings, Reporter())
    plain: dict[str, Any] = json.loads(to_json(report.analysis))
    return plain
