"""A bot as the user described it, and the snapshot that freezes it."""

import json
from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec import Struct

from harness.house import HOUSE_BOTS
from harness.match.records import Params, TimeOdds

# The digest of each part of a bot, by a name that a person can read.
Digests = dict[str, str]
# In a frozen bot's commands, it marks an absolute path that must lead into the bot's copy.
IN_COPY = "\0"
HANDED_IN = "/handed-in"  # The made-up folder of every submission.


class File(Struct, frozen=True, array_like=True):
    digest: str
    size: int
    executable: bool
    mtime_ns: int  # Kept so that `make` sees in a copy what it would see in place.
    link: str | None = None  # Where it leads, if it has to stay a link.


class Snapshot(Struct, frozen=True):
    """One version of a bot: its files, and what its label is made from."""

    label: str = ""
    digests: Digests = {}
    files: dict[str, File] = {}  # By path from the bot's folder.
    sources: dict[str, str] = {}  # By digest: where that content can be read now.


class Param(Struct, frozen=True):
    """A number that a bot is sent. With a range, it can be tuned."""

    value: int | float
    min: int | float | None = None
    max: int | float | None = None
    game: str | None = None  # The only game that it is tuned for.

    @property
    def is_whole(self) -> bool:
        return isinstance(self.min, int)


class BotSpec(Struct, frozen=True):
    """A bot. A frozen one is stored with the results, so a new field needs a default."""

    name: str
    command: tuple[str, ...]  # For a house bot, its name and flags; for GTP, the engine's.
    folder: str  # Where its commands run. Absolute, with links resolved.
    kind: Literal["program", "builtin", "gtp"] = "program"
    owns_folder: bool = False
    # From a bot.yaml, which a stranger may have written: it has no say outside its folder.
    self_described: bool = False
    build: tuple[str, ...] = ()
    env: dict[str, str] = {}
    games: tuple[str, ...] = ()  # Empty for every game.
    files: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    version: str | None = None
    params: dict[str, Param] = {}
    time: TimeOdds = {}
    # Whether it is a git revision or a stored version, and not what its folder holds now.
    is_past: bool = False
    former_name: str = ""  # For a stored version: the bot that it was a version of.
    checkout: str = ""  # For a revision: the folder below which its files have their usual paths.
    snapshot: Snapshot = Snapshot()  # Empty until the bot is frozen.
    # For a submission: the packages that are still to be installed, by the folder that they go in.
    packages: dict[str, list[str]] = {}

    @property
    def is_handed_in(self) -> bool:
        return self.folder == HANDED_IN

    def plays(self, game: str) -> bool:
        return not self.games or game in self.games

    @property
    def values(self) -> Params:
        """The values that it is sent. A house bot knows its defaults, and gets only the others."""
        known = HOUSE_BOTS[self.command[0]].defaults if self.kind == "builtin" else {}
        return {name: p.value for name, p in self.params.items() if p.value != known.get(name)}


def rooted(words: Sequence[str], root: str) -> tuple[str, ...]:
    """A frozen bot's command, for a copy below that root. With none, it is as it was typed."""
    return tuple(word.replace(IN_COPY, root) for word in words)


def to_json(bot: BotSpec) -> str:
    """Encode a bot with the standard library, which takes file names that are not UTF-8."""
    return json.dumps(msgspec.to_builtins(bot))


def from_json(text: str) -> BotSpec:
    return msgspec.convert(json.loads(text), BotSpec)
