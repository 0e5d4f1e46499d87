"""Reads a config, and checks what no single key can tell."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from harness import limits
from harness.config.bots import BotSpec, bot_from_entry
from harness.config.contest import read_rules, read_submissions, read_yardsticks
from harness.config.document import Pairs, Problems, as_document
from harness.config.formats import FORMAT_KEYS, least_bots
from harness.config.keys import CONFIG
from harness.config.settings import SUBMISSIONS, Config, Division, Qualify
from harness.config.shapes import Entries
from harness.config.yaml_reader import read_document
from harness.errors import UsageError, suggest
from harness.games import Game, Options, find_game
from harness.match.game_files import read_book
from harness.match.records import Clocks, Conditions, TrueSkillSettings
from harness.paths import is_sqlite_file
from harness.processes.bot_process import ResourceLimits
from harness.versions.manifest import Manifest
from harness.versions.startable import check_startable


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
    if isinstance(source, Path) and is_sqlite_file(source):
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

    submissions, yardsticks = read_submissions(top, folder, problems), read_yardsticks(top)
    bots, manifests = _read_bots(
        entries, folder, problems if need_bots else Problems(), run_here and need_bots
    )
    # What an earlier version or a submission plays is known only once it has been frozen.
    games = {name: manifests.get(name) for name in entries.places}
    clocks = _clocks(top, Clocks())
    divisions: dict[str, Division] = {}
    for entry in top.get("divisions", ()):
        division = _read_division(entry, games, clocks, problems, bool(submissions))
        if division:
            division = _without_yardsticks(division, entry, yardsticks)
            division = _with_qualify(division, entry, divisions, problems)
            if need_bots:
                division = _with_book(division, entry, folder, problems)
            if division.name in divisions:
                message = f"two divisions are called {division.name}; give this one another name"
                problems.add(entry.where("name"), message)
            divisions[division.name] = division
    rules = read_rules(top, games, divisions, problems)
    problems.raise_if_any()

    by_trueskill = top.get("rating", "trueskill") == "trueskill"
    return Config(
        path=path,
        name=top.get("name", path.stem),
        database=database,
        clocks=clocks,
        bots=bots,
        divisions=tuple(divisions.values()),
        resources=ResourceLimits(**{key: top[key] for key in ("memory", "cores") if key in top}),
        trueskill=TrueSkillSettings(**top.get("trueskill", {})) if by_trueskill else None,
        sandbox=top.get("sandbox", "submissions" in top),
        contest=rules,
        submissions=submissions,
        yardsticks=yardsticks,
        stored_versions=tuple((bot.stored_as, bot.version) for bot in bots.values() if bot.version),
        **{key: top[key] for key in ("seed", "bench_after") if key in top},
    )


def _read_bots(
    entries: Entries, folder: Path, problems: Problems, run_here: bool
) -> tuple[dict[str, BotSpec], dict[str, Manifest]]:
    """Read the bots, and the manifests of those that are not earlier versions."""
    bots: dict[str, BotSpec] = {}
    manifests = {}
    # Those that may be a version of another come last.
    for name, entry in sorted(entries.items(), key=lambda item: "@" in str(item[1])):
        if isinstance(entry, Entries) and any(map(entry.is_wrong, ("command", "dir", "build"))):
            continue
        place = entry.where("command") if isinstance(entry, Entries) else entries.where(name)
        with problems.at(place, f"bot {name}"):
            bots[name] = bot_from_entry(name, entry, folder, bots)
            if not bots[name].version:
                bot = bots[name].describe()
                manifests[name] = bot.manifest
                if run_here:
                    check_startable(bot.manifest, str(bot.path), False, bool(bot.manifest_file))
    return {name: bots[name] for name in entries if name in bots}, manifests


def _clocks(entries: Entries, inherited: Clocks) -> Clocks:
    return replace(inherited, **{f"{key}_ms": ms for key, ms in entries.get("time", {}).items()})


def _read_division(
    entry: Entries,
    games: dict[str, Manifest | None],
    clocks: Clocks,
    problems: Problems,
    has_submissions: bool,
) -> Division | None:
    if "game" not in entry:
        return None
    game = find_game(entry["game"])
    options = _read_options(entry, game, problems)
    players = entry.get("players", game.default_players(options))
    with problems.at(entry.where("players"), "players"):
        game.check_players(players, options)

    conditions = Conditions(game.name, players, options, game.rules_version, _clocks(entry, clocks))
    bots = [name for name, bot in games.items() if not bot or bot.plays(conditions)]
    if games and not (bots or has_submissions):
        problems.add(
            entry.where("game"),
            f"no bot plays {game.name} as it is here; add one, or check `games`",
        )
    # A name may be that of someone who has not handed in. The run warns of it.
    unknown = Problems() if has_submissions else problems
    bots = _chosen(entry, "bots", [*bots, *[SUBMISSIONS] * has_submissions], unknown)
    challengers = _chosen(entry, "challengers", bots, unknown) if "challengers" in entry else []
    chosen_format = entry.get("format", "round_robin")
    division = Division(
        name=entry.get("name", f"{game.name}-{players}p"),
        conditions=conditions,
        bots=tuple(bots),
        format=chosen_format,
        challengers=tuple(challengers),
        **{k: entry[k] for k in ("matches_per_bot", "rounds", "advance", "top") if k in entry},
    )
    for name, own_keys in FORMAT_KEYS.items():
        for key in own_keys:
            if key in entry and name != chosen_format and not entry.is_wrong("format"):
                problems.add(entry.where(key), f"{key}: this goes with `format: {name}`")
    if 0 < len(bots) < least_bots(chosen_format) and not has_submissions:
        problems.add(entry.where("format"), f"a {chosen_format} needs two bots or more; add one")
    if chosen_format == "gauntlet" and 1 < len(bots) == len(division.challengers):
        problems.add(entry.where("challengers"), "challengers: leave some bot out, to be faced")
    if chosen_format == "knockout" and (division.advance or 0) >= players:
        problems.add(entry.where("advance"), f"advance: use fewer than the {players} seats")
    return division


def _without_yardsticks(division: Division, entry: Entries, yardsticks: frozenset[str]) -> Division:
    """Keep them from knocking entrants out, unless the division lists them."""
    if division.format != "knockout" or "bots" in entry:
        return division
    return division._replace(bots=tuple(bot for bot in division.bots if bot not in yardsticks))


def _with_qualify(
    division: Division, entry: Entries, earlier: Collection[str], problems: Problems
) -> Division:
    if not {"from", "top"} <= (qualify := entry.get("qualify", {})).keys():
        return division
    sources = tuple(dict.fromkeys(qualify["from"]))
    for name in (name for name in sources if name not in earlier):
        message = f"from: no division called {name} comes before this one; {suggest(name, earlier)}"
        problems.add(qualify.where("from"), message)
    if qualify["top"] * len(sources) < least_bots(division.format):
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
    # A file of openings varies the matches by itself.
    return game.with_defaults(
        options if "openings" in entry else {**game.series_options, **options}
    )


def _chosen(entry: Entries, key: str, among: list[str], problems: Problems) -> list[str]:
    """The bots that the key names, or all of them."""
    known = set(among)
    chosen = list(dict.fromkeys(entry.get(key, among)))
    for name in chosen:
        if among and name not in known:
            message = f"{key}: no bot called {name} plays here; {suggest(name, among[:100])}"
            problems.add(entry.where(key), message)
    return chosen
