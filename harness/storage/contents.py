"""The folder beside a database that holds the contents of its versions' files."""

from pathlib import Path

from msgspec.structs import replace

from harness.paths import STORE_MARK, replacing
from harness.versions.digests import Hasher, copy_content
from harness.versions.snapshot import Roster, Snapshot


class FileStore:
    """A folder that holds each content once, under its digest."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._hasher = folder, Hasher(folder, is_linked=True)

    def create(self) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        (self.folder / STORE_MARK).touch()

    def path(self, digest: str) -> Path:
        return self.folder / digest[:2] / digest[2:]

    def has(self, digest: str) -> bool:
        """Whether the content is there, and undamaged."""
        return self.path(digest).is_file() and self._hasher.digest(self.path(digest)) == digest

    def add(self, roster: Roster) -> Roster:
        """Store what is missing of these bots' files. The bots returned read them from here."""
        for bot in roster.bots.values():
            for digest, source in bot.local.contents.items():
                if not self.has(digest):
                    self.create()
                    with replacing(self.path(digest)) as draft:
                        copy_content(source, draft, digest)
                    self._hasher.digest(self.path(digest), just_written=digest)
        self._hasher.save()
        bots = {name: self.reading_from_here(bot) for name, bot in roster.bots.items()}
        return roster._replace(bots=bots)

    def reading_from_here(self, bot: Snapshot) -> Snapshot:
        contents = {file.digest: str(self.path(file.digest)) for file in bot.files.values()}
        return replace(bot, local=replace(bot.local, contents=contents))
