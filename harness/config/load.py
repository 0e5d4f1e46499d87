"""Reads a config, and checks what no single key can tell."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from harness import limits
from harness.config.bots import KnownBots, bot_from_entry
from harness.config.contest import ContestReader
from harness.config.document import Pairs, Problems, as_document, read_document
from harness.config.keys import CONFIG
from harness.config.shapes import Entries
from harness.errors import UsageError, suggest
from harness.games import Game, Options, find_game
from harness.match.game_files import read_book
from harness.match.records import Clocks, Conditions, TrueSkillSettings
from harness.paths import bots_folder, database_files, is_database_file
from harness.processes.bot_process import ResourceLimits
from harness.roster.spec import BotSpec
from harness.roster.startable import check_startable
from harness.tournament.formats import FORMATS
from harness.tournament.settings import Config, Division, Qualify


def load_config(
    source: Path | Mapping[str, Any],
    *,
    database: Path | None = None,
    need_bots: bool = True,
    run_here: bool = True,
) -> Config:
    """Read a config from a file, or from a mapping whose paths are from the working folder.

    Results can be read without `need_bots`, and unless it is to `run_here`, no toolchain is needed.
    """
    problems = Problems()
    if isinstance(source, Path) and is_database_file(source):
        raise UsageError(f"{source} is a database; this needs the config")
    if isinstance(source, Path):
        path, document = source, read_document(source, problems)
    else:
        path, document = Path("tournament.yaml"), as_document(source)
    top = Entries(document.place)
    with problems.at(document.place):
        top = CONFIG.read(document, problems)
    folder = path.absolute().parent.resolve()
    entries = top.get("bots", Entries(top.place))
    if isinstance(document.value, Pairs) and not {"bots", "submissions"} & top.places.keys():
        problems.add(top.place, f"bots is missing; add it, with {CONFIG.keys['bots'].help}")
    if "bots" in top and not int("submissions" not in top) <= len(entries.places) <= limits.BOTS:
        problems.add(top.where("bots"), f"bots: list from 1 to the limit of {limits.BOTS:,}")
        raise problems.error()
    if len(top.get("divisions", ())) > limits.DIVISIONS:
        problems.add(top.where("divisions"), f"divisions: past the limit of {limits.DIVISIONS}")
        raise problems.error()

    if database is None:
        given = top.get("database", "").replace("\\", "/")
        database = folder / (os.path.expanduser(given) or path.with_suffix(".db").name)
    if os.path.realpath(database) == os.path.realpath(path):
        raise UsageError(f"the database cannot be the config itself, {path}; name another file")
    database = Path(os.path.realpath(database))

    bots = _read_bots(
        entries, folder, database, problems if need_bots else Problems(), run_here and need_bots
    )
    games = {name: bots[name].games if name in bots else () for name in entries.places}
    own_files = [Path(os.path.realpath(path)), *database_files(database), bots_folder(database)]
    contest = ContestReader(top, folder, own_files, problems, need_bots)
    games |= dict.fromkeys(contest.names, ())  # Their own games count once they are admitted.
    clocks = _clocks(top, Clocks())
    divisions: dict[str, Division] = {}
    for entry in top.get("divisions", ()):
        if division := _read_division(entry, games, clocks, problems, contest):
            division = _with_qualify(division, entry, divisions, problems)
            if need_bots:
                division = _with_book(division, entry, folder, problems)
            if division.name in divisions:
                message = f"two divisions are called {division.name}; give this one another name"
                problems.add(entry.where("name"), message)
            divisions[division.name] = division
    rules = contest.rules([*games], [*divisions], database)
    problems.raise_if_any()
    handed_in, submissions = contest.read_submissions()

    by_trueskill = top.get("rating", "trueskill") == "trueskill"
    return Config(
        path=path,
        name=top.get("name", path.stem),
        database=database,
        clocks=clocks,
        bots=bots | handed_in,
        divisions=tuple(divisions.values()),
        resources=ResourceLimits(**{key: top[key] for key in ("memory", "cores") if key in top}),
        trueskill=TrueSkillSettings(**top.get("trueskill", {})) if by_trueskill else None,
        sandbox=top.get("sandbox", "submissions" in top),
        contest=replace(rules, submissions=submissions),
        hand_ins=contest.paths,
        **{key: top[key] for key in ("seed", "bench_after") if key in top},
    )


def _read_bots(
    entries: Entries, folder: Path, database: Path, problems: Problems, run_here: bool
) -> dict[str, BotSpec]:
    bots: dict[str, BotSpec] = {}
    # Those that may be a version of another come last.
    for name, entry in sorted(entries.items(), key=lambda item: "@" in str(item[1])):
        if isinstance(entry, Entries) and any(map(entry.is_wrong, ("command", "dir", "build"))):
            continue
        place = entry.where("command") if isinstance(entry, Entries) else entries.where(name)
        with problems.at(place, f"bot {name}"):
            bots[name] = bot_from_entry(name, entry, folder, KnownBots(bots, database))
            if run_here and not bots[name].is_past:
                check_startable(bots[name], built=False)
    return {name: bots[name] for name in entries if name in bots}


def _clocks(entries: Entries, inherited: Clocks) -> Clocks:
    return replace(inherited, **{f"{key}_ms": ms for key, ms in entries.get("time", {}).items()})


def _read_division(
    entry: Entries,
    games: dict[str, tuple[str, ...]],
    clocks: Clocks,
    problems: Problems,
    contest: ContestReader,
) -> Division | None:
    if "game" not in entry:
        return None
    game = find_game(entry["game"])
    options = _read_options(entry, game, problems)
    players = entry.get("players", game.default_players(options))
    with problems.at(entry.where("players"), "players"):
        game.check_players(players, options)

    bots = [name for name, played in games.items() if not played or game.name in played]
    if games and not (bots or contest.paths):
        problems.add(entry.where("game"), f"no bot plays {game.name}; add one, or check `games`")
    # A name may be that of someone who has not handed in. The run warns of it.
    unknown = Problems() if contest.paths else problems
    bots = _chosen(entry, "bots", bots, unknown)
    challengers = _chosen(entry, "challengers", bots, unknown)
    first = [] if "qualify" in entry else bots[:1]
    chosen_format = entry.get("format", "round_robin")
    division = Division(
        name=entry.get("name", f"{game.name}-{players}p"),
        conditions=Conditions(
            game.name, players, options, game.rules_version, _clocks(entry, clocks)
        ),
        bots=tuple(bots),
        format=chosen_format,
        challengers=tuple(challengers if "challengers" in entry else first),
        **{k: entry[k] for k in ("matches_per_bot", "rounds", "advance", "top") if k in entry},
    )
    for name, other in FORMATS.items():
        for key in other.own_keys:
            if key in entry and name != chosen_format and not entry.is_wrong("format"):
                problems.add(entry.where(key), f"{key}: this goes with `format: {name}`")
    if 0 < len(bots) < FORMATS[chosen_format].least_bots and not contest.paths:
        problems.add(entry.where("format"), f"a {chosen_format} needs two bots or more; add one")
    for key, problem in FORMATS[chosen_format].problems(division):
        problems.add(entry.where(key), problem)
    return division


def _with_qualify(
    division: Division, entry: Entries, earlier: Collection[str], problems: Problems
) -> Division:
    if not {"from", "top"} <= (qualify := entry.get("qualify", {})).keys():
        return division
    sources = tuple(dict.fromkeys(qualify["from"]))
    for name in (name for name in sources if name not in earlier):
        message = f"from: no division called {name} comes before this one; {suggest(name, earlier)}"
        problems.add(qualify.where("from"), message)
    if qualify["top"] * len(sources) < FORMATS[division.format].least_bots:
        problems.add(qualify.where("top"), f"top: a {division.format} needs two bots or more")
    return division._replace(qualify=Qualify(sources, qualify["top"]))


def _with_book(division: Division, entry: Entries, folder: Path, problems: Problems) -> Division:
    if "openings" in entry and not problems:
        with problems.at(entry.where("openings"), "openings"):
            path = folder / os.path.expanduser(entry["openings"].replace("\\", "/"))
            book = read_book(path, division.conditions, entry.get("opening_moves"))
            conditions = replace(division.conditions, openings=book.digest)
            return division._replace(conditions=conditions, book=book)
    elif "opening_moves" in entry and "openings" not in entry.places:
        problems.add(entry.where("opening_moves"), "opening_moves: this goes with `openings`")
    return division


def _read_options(entry: Entries, game: Game, problems: Problems) -> Options:
    options: Options = {}
    for key, text in entry.get("options", {}).items():
        with problems.at(entry["options"].where(key), "options"):
            name, value = game.parse_option(key, text)
            if name in options:
                raise UsageError(f"duplicate of {name}; remove one")
            options[name] = value
    return game.with_defaults(options)


def _chosen(entry: Entries, key: str, among: list[str], problems: Problems) -> list[str]:
    """The bots that the key names, or all of them."""
    known = set(among)
    chosen = list(dict.fromkeys(entry.get(key, among)))
    for name in chosen:
        if among and name not in known:
            message = f"{key}: no bot called {name} plays here; {suggest(name, among[:100])}"
            problems.add(entry.where(key), message)
    return chosen
