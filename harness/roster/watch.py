"""Notices a bot's code being edited while a run is playing it."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from harness.errors import HarnessError
from harness.roster.fingerprint import file_digest
from harness.roster.prepare import Roster


class EditWatch:
    def __init__(self, roster: Roster, names: Iterable[str]) -> None:
        self._bots = {path: roster.bots[name] for name in names for path in roster.live_code(name)}
        self._stats = {path: _stat(path) for path in self._bots}
        self._digests = {path: file_digest(bot, path) for path, bot in self._bots.items()}

    def check(self) -> None:
        """Call it before storing results, so that none is stored under the wrong version."""
        for path, bot in self._bots.items():
            with suppress(FileNotFoundError):  # An editor may be replacing it.
                if (stat := _stat(path)) == self._stats[path]:
                    continue
                self._stats[path] = stat
                if file_digest(bot, path) != self._digests[path]:
                    raise HarnessError(
                        f"{path} changed, so the run has stopped rather than mix two versions of "
                        f"{bot.name}. The results so far are saved: run the same command again."
                    )


def _stat(path: Path) -> tuple[int, int]:
    stat = path.stat()
    return stat.st_mtime_ns, stat.st_size
