"""Reads a config into a `Config`, and makes the checks that involve more than one key."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, cast

from msgspec.structs import replace

from harness import limits
from harness.config.bots import BotSpec, bot_from_entry
from harness.config.contest import read_rules, read_submissions, read_yardsticks
from harness.config.document import Node, Pairs, Problems, as_document
from harness.config.formats import FORMAT_KEYS, least_bots
from harness.config.keys import CONFIG
from harness.config.settings import SUBMISSIONS, Config, Division, Qualify
from harness.config.shapes import Entries
from harness.config.values import parse_path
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
    """Read a config from a file, or from a mapping whose paths are relative to the working folder.

    `database` takes the place of the config's own. `need_bots=False` is for reading results: errors
    in the bots are then ignored, and books of openings are not loaded. `run_here=False` skips the
    check that this machine can start each bot. Raises UsageError, usually a ConfigError that lists
    every problem.
    """
    problems = Problems()
    if isinstance(source, Path):
        if is_sqlite_file(source):
            raise UsageError(f"{source} is a database; this needs the config")
        path = source
        document = read_document(source, problems)
    else:
        path = Path("tournament.yaml")
        document = as_document(source)
    top = _read_top_level(document, problems)
    folder = path.absolute().parent.resolve()

    if database is None:
        database = folder / (parse_path(top.get("database", "")) or path.with_suffix(".db").name)
    if os.path.realpath(database) == os.path.realpath(path):
        raise UsageError(f"the database cannot be the config itself, {path}; name another file")
    database = Path(os.path.realpath(database))

    submissions = read_submissions(top, folder, problems)
    yardsticks = read_yardsticks(top)
    bot_entries = top.get("bots", Entries(top.place))
    bot_problems = problems if need_bots else Problems()  # A new list is never reported.
    bots, manifests = _read_bots(bot_entries, folder, bot_problems, run_here and need_bots)
    clocks = _clocks(top, Clocks())
    divisions: dict[str, Division] = {}
    for entry in top.get("divisions", ()):
        division = _read_division(entry, manifests, clocks, problems, bool(submissions))
        if not division:
            continue
        division = _without_yardsticks(division, entry, yardsticks)
        division = _with_qualify(division, entry, divisions, problems)
        if need_bots:
            division = _with_book(division, entry, folder, problems)
        if division.name in divisions:
            message = f"two divisions are called {division.name}; give this one another name"
            problems.add(entry.where("name"), message)
        divisions[division.name] = division
    rules = read_rules(top, manifests, divisions, problems)
    problems.raise_if_any()

    by_trueskill = top.get("rating", "trueskill") == "trueskill"
    return Config(
        path=path,
        name=top.get("name", path.stem),
        database=database,
        clocks=clocks,
        bots=bots,
        divisions=tuple(divisions.values()),
        resources=ResourceLimits(**_given(top, "memory", "cores")),
        trueskill=TrueSkillSettings(**top.get("trueskill", {})) if by_trueskill else None,
        sandbox=top.get("sandbox", "submissions" in top),
        contest=rules,
        submissions=submissions,
        yardsticks=yardsticks,
        stored_versions=tuple((bot.stored_as, bot.version) for bot in bots.values() if bot.version),
        **_given(top, "seed", "bench_after"),
    )


def _read_top_level(document: Node, problems: Problems) -> Entries:
    """Read all the keys. Raises ConfigError at once if there are too many bots or divisions."""
    top = Entries(document.place)
    with problems.at(document.place):
        top = cast(Entries, CONFIG.read(document, problems))
    if isinstance(document.value, Pairs) and not {"bots", "submissions"} & top.places.keys():
        problems.add(top.place, f"bots is missing; add it, with {CONFIG.keys['bots'].help}")
    least = 0 if "submissions" in top else 1
    if "bots" in top and not least <= len(top["bots"].places) <= limits.BOTS:
        problems.add(top.where("bots"), f"bots: list from 1 to the limit of {limits.BOTS:,}")
        raise problems.error()
    if len(top.get("divisions", ())) > limits.DIVISIONS:
        problems.add(top.where("divisions"), f"divisions: past the limit of {limits.DIVISIONS}")
        raise problems.error()
    return top


def _given(entries: Entries, *keys: str) -> dict[str, Any]:
    """Pick those of the keys that are present, so that the others keep their defaults."""
    return {key: entries[key] for key in keys if key in entries}


def _read_bots(
    entries: Entries, folder: Path, problems: Problems, run_here: bool
) -> tuple[dict[str, BotSpec], dict[str, Manifest | None]]:
    """Read the bots, and each one's manifest.

    A manifest is None if the bot's entry is wrong, or if it is an earlier version, whose manifest
    is known only once it has been frozen.
    """
    bots: dict[str, BotSpec] = {}
    manifests: dict[str, Manifest | None] = dict.fromkeys(entries.places)
    # An entry with an @ may be a version of another bot, so it is read after the others.
    for name, entry in sorted(entries.items(), key=lambda item: "@" in str(item[1])):
        if isinstance(entry, Entries) and any(map(entry.is_wrong, ("command", "dir", "build"))):
            continue
        place = entry.where("command") if isinstance(entry, Entries) else entries.where(name)
        with problems.at(place, f"bot {name}"):
            bots[name] = bot_from_entry(name, entry, folder, bots)
            if not bots[name].version:
                bot = bots[name].read()
                manifests[name] = bot.manifest
                if run_here:
                    check_startable(bot.manifest, str(bot.path), False, bool(bot.manifest_file))
    return {name: bots[name] for name in entries if name in bots}, manifests


def _clocks(entries: Entries, inherited: Clocks) -> Clocks:
    return replace(inherited, **{f"{key}_ms": ms for key, ms in entries.get("time", {}).items()})


def _read_division(
    entry: Entries,
    manifests: dict[str, Manifest | None],
    clocks: Clocks,
    problems: Problems,
    has_submissions: bool,
) -> Division | None:
    """Read a division, or return None if its game is missing or wrong."""
    if "game" not in entry:
        return None
    game = find_game(entry["game"])
    options = _read_options(entry, game, problems)
    players = entry.get("players", game.default_players(options))
    with problems.at(entry.where("players"), "players"):
        game.check_players(players, options)

    conditions = Conditions(game.name, players, options, game.rules_version, _clocks(entry, clocks))
    bots = [name for name, bot in manifests.items() if not bot or bot.plays(conditions)]
    if manifests and not (bots or has_submissions):
        problems.add(
            entry.where("game"),
            f"no bot plays {game.name} as it is here; add one, or check `games`",
        )
    # With submissions, an unknown name may be that of someone who has not handed in. That is no
    # error here, and the run warns of it.
    name_problems = Problems() if has_submissions else problems
    if has_submissions:
        bots.append(SUBMISSIONS)
    bots = _chosen(entry, "bots", bots, name_problems)
    challengers = (
        _chosen(entry, "challengers", bots, name_problems) if "challengers" in entry else []
    )
    format_name = entry.get("format", "round_robin")
    division = Division(
        name=entry.get("name", f"{game.name}-{players}p"),
        conditions=conditions,
        bots=tuple(bots),
        format=format_name,
        challengers=tuple(challengers),
        **_given(entry, "matches_per_bot", "rounds", "advance", "top"),
    )
    _check_format(division, entry, problems, has_submissions)
    return division


def _check_format(
    division: Division, entry: Entries, problems: Problems, has_submissions: bool
) -> None:
    """Note any key of another format, and any number of bots or seats that the format rules out."""
    for other_format, keys in FORMAT_KEYS.items():
        for key in keys:
            if key in entry and other_format != division.format and not entry.is_wrong("format"):
                problems.add(entry.where(key), f"{key}: this goes with `format: {other_format}`")
    bot_count = len(division.bots)
    players = division.conditions.players
    if 0 < bot_count < least_bots(division.format) and not has_submissions:
        problems.add(entry.where("format"), f"a {division.format} needs two bots or more; add one")
    if division.format == "gauntlet" and 1 < bot_count == len(division.challengers):
        problems.add(entry.where("challengers"), "challengers: leave some bot out, to be faced")
    if division.format == "knockout" and (division.advance or 0) >= players:
        problems.add(entry.where("advance"), f"advance: use fewer than the {players} seats")


def _without_yardsticks(division: Division, entry: Entries, yardsticks: frozenset[str]) -> Division:
    """Leave yardsticks out of a knockout that lists no bots, so they eliminate no entrant."""
    if division.format != "knockout" or "bots" in entry:
        return division
    return division._replace(bots=tuple(bot for bot in division.bots if bot not in yardsticks))


def _with_qualify(
    division: Division, entry: Entries, earlier: Collection[str], problems: Problems
) -> Division:
    """Add the division's `qualify`, which may name only the `earlier` divisions."""
    qualify = entry.get("qualify", {})
    if "from" not in qualify or "top" not in qualify:
        return division
    sources = tuple(dict.fromkeys(qualify["from"]))
    for name in sources:
        if name in earlier:
            continue
        message = f"from: no division called {name} comes before this one; {suggest(name, earlier)}"
        problems.add(qualify.where("from"), message)
    if qualify["top"] * len(sources) < least_bots(division.format):
        problems.add(qualify.where("top"), f"top: a {division.format} needs two bots or more")
    return division._replace(qualify=Qualify(sources, qualify["top"]))


def _with_book(division: Division, entry: Entries, folder: Path, problems: Problems) -> Division:
    """Load the division's file of openings, if it has one and the config has no error so far."""
    if "openings" in entry and not problems:
        with problems.at(entry.where("openings"), "openings"):
            path = folder / parse_path(entry["openings"])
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
    # Something must keep the matches from repeating: a file of openings, or else these options.
    if "openings" not in entry:
        options = {**game.series_options, **options}
    return game.with_defaults(options)


def _chosen(entry: Entries, key: str, among: list[str], problems: Problems) -> list[str]:
    """Return the bots that the key names, by default all of `among`, and note any unknown one."""
    known = set(among)
    chosen = list(dict.fromkeys(entry.get(key, among)))
    for name in chosen:
        if among and name not in known:
            message = f"{key}: no bot called {name} plays here; {suggest(name, among[:100])}"
            problems.add(entry.where(key), message)
    return chosen
