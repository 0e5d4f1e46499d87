"""Reads a config, and checks what no single key can tell."""

import os
from pathlib import Path

from msgspec.structs import replace

from harness import limits
from harness.config.bots import bot_from_entry
from harness.config.document import read_document
from harness.config.keys import CONFIG
from harness.config.model import Config, Division
from harness.config.problems import Problems
from harness.config.shapes import Entries
from harness.errors import UsageError, suggest
from harness.games import Game, Options, find_game
from harness.processes.program import Allowance
from harness.records import Clocks, Conditions, TrueSkillSettings
from harness.roster.spec import BotSpec
from harness.roster.startable import check_startable

_FORMAT_OF_KEY = {
    "challengers": "gauntlet",
    "rounds": "swiss",
    "advance": "knockout",
    "top": "ladder",
}


def load_config(
    path: Path, *, database: Path | None = None, need_bots: bool = True, run_here: bool = True
) -> Config:
    """Results can be read without the bots, and a cluster's toolchains need not be here."""
    problems = Problems()
    document = read_document(path, problems)
    top = Entries(document.place)
    with problems.at(document.place):
        top = CONFIG.read(document, problems)
    folder = path.absolute().parent.resolve()
    entries = top.get("bots", Entries(top.place))
    if "bots" in top and not 0 < len(entries.places) <= limits.BOTS:
        problems.add(top.where("bots"), f"bots: list from 1 to the limit of {limits.BOTS:,}")
        raise problems.error()
    if len(top.get("divisions", ())) > limits.DIVISIONS:
        problems.add(top.where("divisions"), f"divisions: past the limit of {limits.DIVISIONS}")
        raise problems.error()

    bots = _read_bots(entries, folder, problems if need_bots else Problems(), run_here)
    games = {name: bots[name].games if name in bots else () for name in entries.places}
    clocks = _clocks(top, Clocks())
    divisions: dict[str, Division] = {}
    for entry in top.get("divisions", ()):
        if division := _read_division(entry, games, clocks, problems):
            if division.name in divisions:
                message = f"two divisions are called {division.name}; give this one another name"
                problems.add(entry.where("name"), message)
            divisions[division.name] = division
    problems.raise_if_any()

    if database is None:
        given = top.get("database", "").replace("\\", "/")
        database = folder / (os.path.expanduser(given) or path.with_suffix(".db").name)
    if os.path.realpath(database) == os.path.realpath(path):
        raise UsageError(f"the database cannot be the config itself, {path}; name another file")
    by_trueskill = top.get("rating", "trueskill") == "trueskill"
    return Config(
        path=path,
        name=top.get("name", path.stem),
        database=Path(os.path.realpath(database)),
        bots=bots,
        divisions=tuple(divisions.values()),
        allowance=Allowance(**{key: top[key] for key in ("memory", "cores") if key in top}),
        trueskill=TrueSkillSettings(**top.get("trueskill", {})) if by_trueskill else None,
        **{key: top[key] for key in ("seed", "sandbox", "bench_after") if key in top},
    )


def _read_bots(
    entries: Entries, folder: Path, problems: Problems, run_here: bool
) -> dict[str, BotSpec]:
    bots = {}
    for name, entry in entries.items():
        if isinstance(entry, Entries) and any(map(entry.is_wrong, ("command", "dir", "build"))):
            continue
        place = entry.where("command") if isinstance(entry, Entries) else entries.where(name)
        with problems.at(place, f"bot {name}"):
            bots[name] = bot_from_entry(name, entry, folder)
            if run_here:
                check_startable(bots[name], built=False)
    return bots


def _clocks(entries: Entries, inherited: Clocks) -> Clocks:
    return replace(inherited, **{f"{key}_ms": ms for key, ms in entries.get("time", {}).items()})


def _read_division(
    entry: Entries, games: dict[str, tuple[str, ...]], clocks: Clocks, problems: Problems
) -> Division | None:
    if "game" not in entry:
        return None
    game = find_game(entry["game"])
    options = _read_options(entry, game, problems)
    players = entry.get("players", game.default_players(options))
    with problems.at(entry.where("players"), "players"):
        game.check_players(players, options)

    bots = [name for name, played in games.items() if not played or game.name in played]
    if games and not bots:
        problems.add(entry.where("game"), f"no bot plays {game.name}; add one, or check `games`")
    bots = _chosen(entry, "bots", bots, problems)
    challengers = _chosen(entry, "challengers", bots, problems)
    chosen_format = entry.get("format", "round_robin")
    for key, needed in _FORMAT_OF_KEY.items():
        if key in entry and chosen_format != needed and not entry.is_wrong("format"):
            problems.add(entry.where(key), f"{key}: this goes with `format: {needed}`")
    if entry.get("advance", 0) >= players:
        problems.add(entry.where("advance"), f"advance: use fewer than the {players} seats")
    if chosen_format != "round_robin" and len(bots) == 1:
        problems.add(entry.where("format"), f"a {chosen_format} needs two bots or more; add one")
    elif "challengers" in entry and bots and len(challengers) == len(bots):
        problems.add(entry.where("challengers"), "challengers: leave some bot out, to be faced")
    return Division(
        name=entry.get("name", f"{game.name}-{players}p"),
        conditions=Conditions(
            game.name, players, options, game.rules_version, _clocks(entry, clocks)
        ),
        bots=tuple(bots),
        format=chosen_format,
        challengers=tuple(challengers if "challengers" in entry else bots[:1]),
        **{k: entry[k] for k in ("matches_per_bot", "rounds", "advance", "top") if k in entry},
    )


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
