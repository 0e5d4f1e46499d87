"""The scripts and style sheets, by the names under which a site holds them."""

import inspect
from collections.abc import Iterable
from pathlib import Path

from harness.games import find_game

_STATIC = Path(__file__).with_name("static")
_EVERY_PAGE = ("theme.css", "site.css", "tables.css", "charts.css")
RESULTS = (*_EVERY_PAGE, "results.css", "matrix.css", "contest.css", "sorting.js")
LIVE = ("clicks.js", "live.js")
FEEDBACK = (*_EVERY_PAGE, "results.css")
_DRAWING = (*_EVERY_PAGE, "player.css", "clicks.js", "drawing.js", "frames.js", "commentary.js")


def _game_files(game_name: str, part: str, generic: str) -> dict[str, Path]:
    """Return the script and style sheet of a game's `viewer` or `controls`.

    They lie beside the module of the game's class. A game with none gets the script `generic`.
    """
    game = find_game(game_name)
    folder = Path(inspect.getfile(type(game))).parent
    if not (folder / f"{part}.js").is_file():
        return static_files([generic])
    files = (folder / f"{part}.css", folder / f"{part}.js")
    return {f"{part}-{game.name}{file.suffix}": file for file in files if file.is_file()}


def replay_files(game_name: str) -> dict[str, Path]:
    """List a replay page's files, in the order in which it loads them."""
    viewer = _game_files(game_name, "viewer", "generic.js")
    return static_files([*_DRAWING, "steady.js"]) | viewer | static_files(["player.js"])


def table_files(game_name: str) -> dict[str, Path]:
    """List the files of the page at which a person plays, in the order in which it loads them."""
    viewer = _game_files(game_name, "viewer", "generic.js")
    controls = _game_files(game_name, "controls", "choices.js")
    return static_files([*_DRAWING, "table.css"]) | viewer | controls | static_files(["table.js"])


def site_files(game_names: Iterable[str]) -> dict[str, Path]:
    """Return every file that a site with replays of these games may load."""
    files = static_files([*RESULTS, *LIVE])
    for name in game_names:
        files |= replay_files(name)
    return files


def static_files(names: Iterable[str]) -> dict[str, Path]:
    """Return the paths of files in `static/`, by name."""
    return {name: _STATIC / name for name in names}
