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
from harness.api.settings import MatchOptions, MatchSettings
from harness.authoring.blunders.asking import Ask
from harness.authoring.blunders.findings import Analysis, Finding, totals
from harness.authoring.blunders.positions import analyst_of
from harness.authoring.blunders.saved import add_findings, earlier_findings, read_findings
from harness.authoring.blunders.search import LEAST_PLAYOUTS, Case, Search
from harness.authoring.blunders.selection import Selection
from harness.authoring.blunders.suite import Retest, retest
from harness.errors import UsageError, suggest
from harness.execution.executor import Executor, Lineup
from harness.execution.jobs import JobPool
from harness.games import Stream, find_game
from harness.games.registry import own_errors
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


class Found(NamedTuple):
    analysis: Analysis
    findings: list[Finding]
    records: list[MatchRecord]  # All that were looked through.

    def worst_record(self) -> MatchRecord:
        """Give the match of the worst blunder, or with no blunder, the last."""
        if not self.findings:
            return self.records[-1]
        return next(filter(self.findings[0].is_from, self.records))


def find_blunders(results: Results, bot: str, given: BlunderOptions, reporter: Reporter) -> Found:
    """Look through a bot's matches, and add what is found to the file `save`, if that is given."""
    for key in given.keys() - BlunderOptions.__optional_keys__:
        names = sorted(BlunderOptions.__optional_keys__)
        raise UsageError(f"there is no setting {key}; {suggest(key, names)}")
    playouts, file = given.get("playouts"), given.get("save")
    save = Path(file) if file else None
    if playouts is not None and not LEAST_PLAYOUTS <= playouts <= limits.PLAYOUTS:
        raise UsageError(f"--playouts is from {LEAST_PLAYOUTS} to {limits.PLAYOUTS:,}")
    if save:
        earlier_findings(save)  # A file of another kind is refused before the work, not after it.
    seated = _seated(results, bot, given, reporter)
    seed = 1 if given.get("seed") is None else given.get("seed")
    own = {key: value for key, value in given.items() if key in _JUDGES_LIMITS}
    settings = MatchSettings(cast(MatchOptions, own | {"seed": seed, "config": results.config}))
    judge = _lone_bot(settings, given.get("judge") or DEFAULT_JUDGE, [results.path], reporter)
    # Under a match's own clocks, which may be short, a judge would hurry and not repeat itself.
    clocks = settings.clocks_from(Clocks())
    cases = [_case(record, seats, judge, clocks, playouts) for record, seats in seated]
    search = Search(cases, judge, settings.seed, reporter)
    executor = Executor(given.get("jobs"), given.get("scheduler"), given.get("insecure", False))
    with _workers(executor, settings, judge, reporter) as pool:
        findings = search.run(pool)
    if save:
        reporter.tell(f"{save} now holds {counted(add_findings(save, findings), 'position')}")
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
    return Found(analysis, findings, [record for record, _ in seated])


def _seated(
    results: Results, bot: str, given: BlunderOptions, reporter: Reporter
) -> list[tuple[MatchRecord, list[int]]]:
    """Read the matches to look through, each with the bot's seats in it."""
    ids, most = given.get("match"), given.get("max_matches")
    ids = [ids] if isinstance(ids, int) else list(dict.fromkeys(ids or ()))
    most = limits.BLUNDER_MATCHES if most is None else most
    if not 1 <= most <= limits.MOST_BLUNDER_MATCHES or len(ids) > limits.MOST_BLUNDER_MATCHES:
        raise UsageError(f"one run takes from 1 to {limits.MOST_BLUNDER_MATCHES:,} matches")
    with results.reading() as source:
        divisions = named_divisions(source.divisions, given.get("division"))
        selection = Selection(bot, given.get("seat"), divisions)
        if ids or isinstance(source, RecordFile):
            matches = list(map(source.match, ids) if ids else source.matches())
        else:
            matches = list(islice(selection.latest(source, given.get("all", False)), most + 1))
            if len(matches) > most:
                reporter.tell(f"Taking the latest {counted(most, 'match')}, as --max-matches says")
            matches = matches[:most][::-1]
        return [(source.record(match), selection.required_seats(match)) for match in matches]


def _case(
    record: MatchRecord, seats: list[int], judge: Lineup, clocks: Clocks, playouts: int | None
) -> Case:
    """Check that a match holds up, and that the game and the judge can say something of it."""
    deque(steps(record), maxlen=0)
    conditions = replace(record.spec.conditions, clocks=clocks)
    analyst = analyst_of(conditions)
    analyst.redeal(initial_state(record.spec), seats[0], Stream())
    ((name, manifest),) = judge.manifests.items()
    if not manifest.plays(conditions):
        table = record.division or f"{conditions.game} at this match's table"
        raise UsageError(f"{name} does not play {table}; give another --judge")
    return Case(record, seats, conditions, playouts or analyst.playouts)


def _lone_bot(
    settings: MatchSettings, bot: StrPath, private: list[Path], reporter: Reporter
) -> Lineup:
    """Freeze a bot that is asked questions. It gets a private copy of its `state`."""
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
    """Ask a bot the positions of a file. Returns its name, and what it does in each."""
    if given.get("options"):
        raise UsageError("a saved position has its own options; leave out --option")
    settings, saved = MatchSettings(given), read_findings(path)
    lineup = _lone_bot(settings, bot, [path], reporter)
    ((name, manifest),) = lineup.manifests.items()
    wanted = [each for each in saved if not game or each.blunder.game == find_game(game).name]
    findings = [each for each in wanted if manifest.plays(each.position.conditions)]
    if saved and not findings:
        raise UsageError(f"{path} has no position of {game or 'a game'} that {name} plays")
    if left_out := len(wanted) - len(findings):
        reporter.warn(f"{name} does not play the game of {counted(left_out, 'position')}")
    asks = []
    for finding in findings:
        position, blunder = finding.position, finding.blunder
        clocks = settings.clocks_from(position.conditions.clocks)
        conditions = replace(position.conditions, clocks=clocks)
        asks.append(
            Ask.of(lineup, conditions, position, blunder.seat, [blunder.decision], settings.seed)
        )
    with _workers(Executor(), settings, lineup, reporter) as pool:
        return name, retest(pool, findings, asks, settings.seed, reporter)


@own_errors()
def blunders(
    source: StrPath | Results,
    bot: str,
    *,
    database: StrPath | None = None,
    **settings: Unpack[BlunderOptions],
) -> dict[str, Any]:
    """Find the decisions that cost a bot most, as `harness blunders` does.

    It takes a config, a database, a saved record or `Results`, and the bot's name there. It returns
    what `--json` prints, and raises HarnessError if the judge faults.
    """
    results = source if isinstance(source, Results) else open_results(source, database=database)
    found = find_blunders(results, bot, settings, Reporter())
    plain: dict[str, Any] = json.loads(to_json(found.analysis))
    return plain
