"""The folder beside a database that holds the contents of its versions' files."""

from pathlib import Path

from msgspec.structs import replace

from harness.paths import STORE_MARK, replacing
from harness.versions.digests import Hasher, copy_content
from harness.versions.snapshot import Roster, Snapshot


class FileStore:
    """A folder that holds one copy of each file's content, named by its digest."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._hasher = Hasher(folder, is_linked=True)

    def create(self) -> None:
        """Make the folder if it is missing, readable by its owner alone."""
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        (self.folder / STORE_MARK).touch()

    def path(self, digest: str) -> Path:
        """Return where the content with this digest belongs. It may not be there."""
        return self.folder / digest[:2] / digest[2:]

    def has(self, digest: str) -> bool:
        """Whether the content with this digest is stored, and undamaged."""
        return self.path(digest).is_file() and self._hasher.digest(self.path(digest)) == digest

    def add(self, roster: Roster) -> Roster:
        """Store the bots' files that are missing, and return a roster that reads them from here.

        Raises UsageError if a file has changed or gone since the roster was frozen.
        """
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
        """Return a copy of a snapshot that takes its files' contents from this folder."""
        contents = {file.digest: str(self.path(file.digest)) for file in bot.files.values()}
        return replace(bot, local=replace(bot.local, contents=contents))
