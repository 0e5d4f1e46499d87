"""Freezes bots: digests their files, labels their versions, and stores the files by content."""

import hashlib
import os
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from harness.errors import UsageError
from harness.house import HOUSE_BOTS
from harness.paths import STORE_MARK, cache_folder, is_installed, replacing
from harness.roster.commands import calls_of
from harness.roster.files import BotFiles, Claims, absolute
from harness.roster.revisions import known_to_git
from harness.roster.spec import IN_COPY, BotSpec, Digests, File, Snapshot, rooted
from harness.seeds import derive

LABEL = "its version label"
_AGES_AGO = 10**18  # In nanoseconds: the time of files whose own says nothing.
_SETTINGS = ("its parameters", "its time")
# Some of what a release skipped counts now. Its versions are known without those files.
_ONCE_SKIPPED = re.compile(r"(.*/)?(core(\.\d+)?(/.*)?|logs?)|.+/(build|dist|target)/.*", re.I)


class Hasher:
    """Digests files, and remembers the digests by each file's status so as not to read it again."""

    def __init__(self, folder: str | Path, is_linked: bool = False) -> None:
        """Load what is known of a folder. A new hard link to a file changes its ctime."""
        self._is_linked = is_linked
        self._path = cache_folder() / "digests" / derive(str(folder))
        self._known: dict[str, tuple[str, str]] = {}
        self._has_news = False
        with suppress(OSError, ValueError):
            self._known = msgspec.json.decode(
                self._path.read_bytes(), type=dict[str, tuple[str, str]]
            )

    def digest(self, path: Path, just_written: str | None = None) -> str:
        status, key = path.stat(), ascii(str(path))
        state = f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
        state += "" if self._is_linked else f" {status.st_ctime_ns}"
        if self._known.get(key, "?")[0] == state:
            return self._known[key][1]
        # A file that was changed within the last tick of its clock could change again unseen.
        tick = 2e7 if status.st_ctime_ns % 10**9 else 2e9
        is_settled = just_written or time.time_ns() > status.st_ctime_ns + tick
        with path.open("rb") as file:
            digest = just_written or hashlib.file_digest(file, "sha256").hexdigest()
        if is_settled:
            self._known[key], self._has_news = (state, digest), True
        return digest

    def save(self) -> None:
        if self._has_news:
            with suppress(OSError), replacing(self._path) as draft:
                draft.write_bytes(msgspec.json.encode(self._known))


def copy_content(source: str, target: Path, digest: str) -> None:
    """Copy a file, and make sure that it still holds what was digested."""
    found = hashlib.sha256()
    with suppress(FileNotFoundError), open(source, "rb") as old, target.open("wb") as new:
        while data := old.read(1 << 20):
            found.update(data)
            new.write(data)
    if found.hexdigest() != digest or not target.exists():
        raise UsageError(f"{source} changed while it was being copied; run the command again")


class FileStore:
    """A folder that holds each content once, under its digest."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.hasher = folder, Hasher(folder, is_linked=True)

    def create(self) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        (self.folder / STORE_MARK).touch()

    def path(self, digest: str) -> Path:
        return self.folder / digest[:2] / digest[2:]

    def has(self, digest: str) -> bool:
        """Whether the content is there, and undamaged."""
        return self.path(digest).is_file() and self.hasher.digest(self.path(digest)) == digest

    def add(self, bot: BotSpec) -> BotSpec:
        """Store what is missing of a frozen bot's files. The bot returned reads them from here."""
        for digest, source in bot.snapshot.sources.items():
            if not self.has(digest):
                self.create()
                with replacing(self.path(digest)) as draft:
                    copy_content(source, draft, digest)
                self.hasher.digest(self.path(digest), just_written=digest)
        return self.reading_from_here(bot)

    def reading_from_here(self, bot: BotSpec) -> BotSpec:
        sources = {file.digest: str(self.path(file.digest)) for file in bot.snapshot.files.values()}
        return replace(bot, snapshot=replace(bot.snapshot, sources=sources))


@contextmanager
def about(bot: BotSpec, problems: list[str]) -> Iterator[None]:
    """Note what goes wrong with one bot, so that every bot's problems are reported at once."""
    try:
        yield
    except UsageError as error:
        problems.append(f"bot {bot.name}: {error}")


class Roster:
    """The bots of one run, frozen as their files are now."""

    def __init__(
        self,
        bots: Sequence[BotSpec],
        private: Collection[Path] = (),
        sandbox: bool = False,
        playing: Collection[str] | None = None,
        travelling: bool = False,
    ) -> None:
        """Freeze the bots that are `playing`. The others are only kept out of their sight.

        `private` files, such as the config, are no bot's. `travelling` bots go to other machines.
        """
        self.sandbox, self.frozen_at = sandbox, time.time_ns()
        # A stored version claims its paths as it would have before it was frozen.
        thawed = [
            replace(b, command=rooted(b.command, ""), build=rooted(b.build, "")) for b in bots
        ]
        self.claims = Claims(thawed, private)
        self.written_by_bots: list[Path] = []  # Filled in when the run is over.
        self._hashers: dict[str, Hasher] = {}
        self.files = {
            b.name: BotFiles(b, self.claims) for b in thawed if playing is None or b.name in playing
        }
        self.bots: dict[str, BotSpec] = {}
        problems: list[str] = []
        for bot in (bot for bot in bots if bot.name in self.files):
            with about(bot, problems):
                self.bots[bot.name] = self._frozen(bot, travelling or (sandbox and bool(bot.build)))
        for hasher in self._hashers.values():
            hasher.save()
        if problems:
            raise UsageError("\n".join(problems))

    def version(self, name: str) -> str:
        return self.bots[name].snapshot.label

    def store(self, store: FileStore) -> None:
        self.bots = {name: store.add(bot) for name, bot in self.bots.items()}
        store.hasher.save()

    def changes(self, name: str, then: Digests, has_snapshot: bool = True) -> list[str]:
        """The parts of a bot that differ from an earlier version's, less those ignored since."""
        now, leaves_out = self.bots[name].snapshot.digests, self.files[name].leaves_out
        return sorted(
            part
            for part in then.keys() | now.keys()
            if then.get(part) != now.get(part)
            and (part in now or part in _SETTINGS or not leaves_out(part))
            and (part in then or has_snapshot or not _ONCE_SKIPPED.fullmatch(part))
        )

    def self_changed(self) -> list[str]:
        """The bots that, in the run just over, wrote to files that make up their version."""
        written = {*self.written_by_bots}
        live = [
            bot.name for bot in self.bots.values() if written and not (bot.version or bot.is_past)
        ]
        return [name for name in live if written & self._counted_now(name)]

    def _counted_now(self, name: str) -> set[Path]:
        with suppress(UsageError):
            return set(self.files[name].counted())
        return set()

    def later_files(self, name: str) -> set[Path]:
        """For an earlier version: what counts as the bot now, and so must not show through."""
        counted = self._counted_now(name) if self.bots[name].is_past else ()
        return {part for path in counted for part in (path, *path.parents)}

    def _frozen(self, bot: BotSpec, everything: bool) -> BotSpec:
        if bot.snapshot.label:
            return bot
        try:
            snapshot = self._snapshot(bot, everything)
        except OSError as error:
            raise UsageError(f"cannot read {error.filename}: {error.strerror}") from None
        built = [
            p
            for p in self.files[bot.name].built_programs
            if p.is_relative_to(bot.folder) and not os.path.islink(p)
        ]
        command, build = (
            _into_copy(bot, snapshot, built, words) for words in (bot.command, bot.build)
        )
        return relabelled(replace(bot, command=command, build=build, snapshot=snapshot))

    def _snapshot(self, bot: BotSpec, everything: bool) -> Snapshot:
        if bot.folder not in self._hashers:
            self._hashers[bot.folder] = Hasher(bot.folder)
        counted = self._located(bot, BotFiles.counted)
        companions = self._located(bot, lambda files: files.companions(everything))
        programs = self._located(bot, lambda files: files.named)
        digests, files, sources = {}, {}, {}
        for path, source in (companions | counted).items():
            if path not in counted and not os.access(source, os.R_OK):
                continue
            status, digest = source.stat(), self._hashers[bot.folder].digest(source)
            digests[path] = digest
            if is_installed(path):
                continue
            file = File(digest, status.st_size, os.access(source, os.X_OK), status.st_mtime_ns)
            sources[digest] = str(source)
            # A program such as node_modules/.bin/tsx finds its parts from where its link leads.
            if source.is_symlink() and (path in programs or path.parent.name == ".bin"):
                real = os.path.realpath(source).removeprefix(bot.checkout)
                files[os.path.relpath(real, bot.folder)] = file
                file = replace(file, link=os.path.relpath(real, path.parent))
            files[os.path.relpath(path, bot.folder)] = file
        parts = _parts(bot, {path: digests[path] for path in counted})
        return Snapshot("", parts, files, sources)

    def _located(
        self, bot: BotSpec, choose: Callable[[BotFiles], Iterable[Path]]
    ) -> dict[Path, Path]:
        """Pair some of a bot's files with the places to read them from."""
        present: list[Path] = []
        with suppress(*([UsageError] if bot.checkout else [])):
            present += choose(self.files[bot.name])
        if not bot.checkout:
            return {path: path for path in sorted(present)}
        # What git is told to ignore, such as weights, is in no revision, and is taken as it is now.
        tracked = known_to_git(bot.checkout)
        found = {path: path for path in present if path not in tracked}
        for source in choose(BotFiles(bot, self.claims, bot.checkout)):
            found[Path(str(source).removeprefix(bot.checkout))] = source
        return dict(sorted(found.items()))


def with_files(bot: BotSpec, folder: Path, paths: Iterable[Path]) -> BotSpec:
    """Add some of a folder's files to a bot's snapshot. They count unless it has its label."""
    snapshot, hasher = bot.snapshot, Hasher(folder)
    files, sources = dict(snapshot.files), dict(snapshot.sources)
    for path in paths:
        digest, is_executable = hasher.digest(path), os.access(path, os.X_OK)
        sources[digest] = str(path)
        files[str(path.relative_to(folder))] = File(
            digest, path.stat().st_size, is_executable, _AGES_AGO
        )
    if snapshot.label:
        hasher.save()
    counted = {absolute(bot, name): file.digest for name, file in files.items()}
    digests = snapshot.digests or _parts(bot, counted)
    return replace(bot, snapshot=Snapshot(snapshot.label, digests, files, sources))


def relabelled(bot: BotSpec) -> BotSpec:
    """Give a bot the label that follows from its snapshot's digests, its values and its time."""
    given = (sorted(bot.values.items()), sorted(bot.time.items()))
    settings = {
        part: derive(repr(items)) for part, items in zip(_SETTINGS, given, strict=True) if items
    }
    parts = {k: v for k, v in bot.snapshot.digests.items() if k not in _SETTINGS} | settings
    if bot.version:
        # A label of the user's own stands in for the files, but not for the settings.
        label = f"{bot.version}+{derive(*settings.values())[:6]}" if settings else bot.version
        parts[LABEL] = label
    else:
        label = derive(*(word for part in sorted(parts.items()) for word in part))[:12]
    return replace(bot, snapshot=replace(bot.snapshot, label=label, digests=parts))


def command_digest(bot: BotSpec, files: Collection[Path] = ()) -> str:
    def portable(word: str) -> str:
        movable = os.path.isabs(word) and absolute(bot, word) in files
        return os.path.basename(word) if movable else word

    settings = [bot.kind, *map(portable, bot.command), "\0", *map(portable, bot.build)]
    settings += [f"{name}={value}" for name, value in sorted(bot.env.items())]
    if bot.kind == "builtin":
        settings.append(str(HOUSE_BOTS[bot.command[0]].revision))
    return derive(*settings)


def _parts(bot: BotSpec, files: Mapping[Path, str]) -> Digests:
    """What a label is made from. Files go in by their short names, so that a bot can be moved."""
    parts = {"its command": command_digest(bot, files)}
    for path, digest in files.items():
        inside = path.is_relative_to(bot.folder)
        name = os.fsencode(path.relative_to(bot.folder) if inside else path.name)
        key = name.decode(errors="replace")
        parts[key] = derive(parts.get(key, ""), digest)
    return parts


def _into_copy(
    bot: BotSpec, snapshot: Snapshot, built: Collection[Path], command: tuple[str, ...]
) -> tuple[str, ...]:
    """Mark the absolute paths by which a command reaches the bot's own files."""
    paths = set()
    for call in calls_of(command):
        words = {word for each in call.words for word in (each, each.partition("=")[2])}
        for word in filter(None, words):
            meant = absolute(bot, call.folder, word)
            if meant in built or os.path.relpath(meant, bot.folder) in snapshot.files:
                paths.add(word if os.path.isabs(word) else call.folder)
    for path in filter(os.path.isabs, paths):
        whole = re.compile(rf"(?<![\w.~/\0-])(?={re.escape(path)}(?![\w./-]))")
        command = tuple(whole.sub(IN_COPY, word) for word in command)
    return command
