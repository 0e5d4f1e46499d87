"""Which paths belong to which bot, where several share a folder or one lies inside another."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from harness.paths import cache_folder
from harness.processes.sandbox import is_too_wide
from harness.roster.files import listed_paths, named_files
from harness.roster.spec import BotSpec


class Territories:
    def __init__(self, bots: Sequence[BotSpec], private: Iterable[Path]) -> None:
        """`private` paths, the config and the database, are no bot's."""
        self._private = {form for path in private for form in (path.absolute(), path.resolve())}
        self._files = {bot.name: {*named_files(bot), *listed_paths(bot)} for bot in bots}
        self._homes = {bot.name: _homes(bot, self._files[bot.name]) for bot in bots}
        self._own_folders = {
            Path(bot.folder) for bot in bots if bot.owns_folder and bot.kind != "builtin"
        }
        # An installed program, such as /usr/bin/cat, belongs to nobody.
        self._all_files = {
            form
            for files in self._files.values()
            for path in files
            if path.parent.name != "bin"
            for form in (path, path.resolve())
        }
        self._all_homes = {h for homes in self._homes.values() for h in homes if h.name != "bin"}

    def visible(self, bot: BotSpec) -> set[Path]:
        """What a sandbox shows of it: its folder, or else the folders of the files it names."""
        paths = self._homes[bot.name] | self._files[bot.name]
        return {form for path in paths for form in (path, path.resolve())} - self._private

    def foreign(self, bot: BotSpec) -> set[Path]:
        """What is certainly no part of the bot."""
        return self._others(bot, self._own_folders)

    def hidden(self, bot: BotSpec) -> set[Path]:
        """What a sandbox keeps from it: more than is certain, to be safe."""
        return self._others(bot, self._all_homes) | {cache_folder().resolve()}

    def _others(self, bot: BotSpec, folders: set[Path]) -> set[Path]:
        mine = self.visible(bot)
        around_mine = {parent for path in mine for parent in path.parents}
        return self._private | (folders | self._all_files) - mine - around_mine


def _homes(bot: BotSpec, files: set[Path]) -> set[Path]:
    if bot.kind == "builtin":
        return set()
    folder = Path(bot.folder)
    homes = {path if path.is_dir() else path.parent for path in files}
    if bot.owns_folder:
        homes = {folder} | {home for home in homes if not home.is_relative_to(folder)}
    return {home.resolve() for home in homes or {folder} if not is_too_wide(home)}
