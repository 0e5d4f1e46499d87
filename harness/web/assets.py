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


def viewer_files(game_name: str) -> dict[str, Path]:
    """Find a game's viewer: the `viewer.js` and `viewer.css` beside the module of its class."""
    game = find_game(game_name)
    folder = Path(inspect.getfile(type(game))).parent
    if not (folder / "viewer.js").is_file():
        return {"generic.js": _STATIC / "generic.js"}
    files = (folder / "viewer.css", folder / "viewer.js")
    return {f"viewer-{game.name}{file.suffix}": file for file in files if file.is_file()}


def replay_files(game_name: str) -> dict[str, Path]:
    """List a replay page's files, in the order in which it loads them."""
    before = static_files(
        [
            *_EVERY_PAGE,
            "player.css",
            "clicks.js",
            "drawing.js",
            "frames.js",
            "commentary.js",
            "steady.js",
        ]
    )
    return before | viewer_files(game_name) | static_files(["player.js"])


def site_files(game_names: Iterable[str]) -> dict[str, Path]:
    files = static_files([*RESULTS, *LIVE])
    for name in game_names:
        files |= replay_files(name)
    return files


def static_files(names: Iterable[str]) -> dict[str, Path]:
    return {name: _STATIC / name for name in names}
