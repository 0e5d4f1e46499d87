"""Copies a hand-in's folders, archives and files out as plain files, without what tools made.

Nothing here makes a link, and every path is checked before it is used. So whatever an archive
holds, it can write only below the target.
"""

import gzip
import lzma
import os
import posixpath
import re
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from io import FileIO
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, Self

from harness import limits
from harness.contest.file_names import (
    ARCHIVE,
    ARCHIVE_KINDS,
    MANIFEST,
    is_clutter,
    is_source,
    readable_name,
)
from harness.errors import UsageError
from harness.paths import first_bytes
from harness.text import shorten
from harness.versions import ignoring

_MADE_BY_TOOLS = " ".join(
    [
        ignoring.VERSION_CONTROL,
        ignoring.TOOLS.replace("node_modules/", ""),
        ".devcontainer/ .gitlab-ci.yml *.pyc *.o",
    ]
)
# A `.key` file may as well be a table, so it is judged by what it holds.
_CREDENTIALS = ignoring.CREDENTIALS.replace("*.key", "")
# By the file that marks a tool's folder: what else the tool puts there.
_TOOL_FOLDERS = {
    "pyvenv.cfg": {"bin", "lib", "lib64", "include", "share", "Scripts", "Lib", "Include"},
    "CMakeCache.txt": {"CMakeFiles", "cmake_install.cmake"},
    "CACHEDIR.TAG": set(),
}
_CMAKE = "CMakeLists.txt"
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, gzip.BadGzipFile)
_MOST_ENTRIES = 10 * limits.SUBMISSION_FILES  # This counts the files that are left out too.
_DEEPEST = 40
_LONGEST_PATH = 1000
_NO_CREDENTIALS = "credentials are never kept"
_NO_LINKS = "only files and links to its own files are kept"


class Omission(NamedTuple):
    """A file or folder of a hand-in that is no part of its bot."""

    path: str
    rule: str = ""  # Why it is left out, if that may surprise the author.


class _Member(NamedTuple):
    """An entry of a folder or an archive. The path of a folder ends in a slash."""

    path: str
    size: int = 0
    open: Callable[[], IO[bytes] | None] | None = None  # None for anything but a regular file.
    link: str | None = None  # A link's target, relative to the top of the hand-in.


def copy_out(files: Mapping[str, Path], target: Path) -> list[Omission]:
    """Copy files below `target` under the given names. A folder's contents go straight into it.

    Returns what was left out. Raises UsageError if the files are over a limit, or one is missing.
    """
    members = (member for name, path in files.items() for member in _on_disk(name, path))
    return _write_all(members, target)


def extract(archive: Path, target: Path) -> list[Omission]:
    """Write an archive's files below `target`, and return what was left out.

    Raises UsageError if the archive cannot be read, has an unsafe path, or is over a limit.
    """
    with _opened(archive) as members:
        return _write_all(members, target)


def names_in(archive: Path) -> list[str]:
    """List the paths in an archive. Raises UsageError if it cannot be read."""
    with _opened(archive) as members:
        return [member.path for member in islice(members, _MOST_ENTRIES)]


def _write_all(listing: Iterable[_Member], target: Path) -> list[Omission]:
    members = list(islice(listing, _MOST_ENTRIES + 1))
    files, omissions = _select_files(members)
    destinations = defaultdict(list)
    for path, member in files.items():
        destinations[member].append(target / path)
    # Each member is read once and in order, since a compressed tar can only be read forward.
    for member in members:
        if member not in destinations:
            continue
        first, *copies = destinations.pop(member)
        _write(member, first)
        for copy in copies:
            _write(member._replace(open=partial(FileIO, first)), copy)
    for path in files:
        if path.endswith(".key") and b"PRIVATE KEY" in first_bytes(target / path, limits.KIB):
            (target / path).unlink()
            omissions.append(Omission(path, _NO_CREDENTIALS))
    return omissions


@contextmanager
def _opened(path: Path) -> Iterator[Iterator[_Member]]:
    name = readable_name(path.name)
    if not ARCHIVE.search(name):
        raise UsageError(f"{name} is a kind of archive that cannot be read; use {ARCHIVE_KINDS}")
    with ExitStack() as stack:
        try:
            # The content tells a zip from a tar, since people rename archives.
            if path.suffix.lower() != ".tar" and first_bytes(path, 2) == b"PK":
                yield _in_zip(stack.enter_context(_open_zip(path)))
            else:
                yield _in_tar(stack.enter_context(tarfile.open(path, tarinfo=_LimitedHeader)))
        except (*_DAMAGE, EOFError, ValueError, OverflowError, RuntimeError) as error:
            raise UsageError(_describe_damage(error)) from None


def _describe_damage(error: Exception) -> str:
    if "encrypted" in str(error):
        return "the archive needs a password; hand it in without one"
    reason = shorten(str(error).partition("\n")[0].rstrip(":"))
    return f"the archive is damaged, or of another kind ({reason}); use {ARCHIVE_KINDS}"


def _on_disk(name: str, path: Path) -> Iterable[_Member]:
    if path.is_dir():
        return _in_folder(path.resolve())
    if not path.is_file():
        raise UsageError(f"{readable_name(path.name)} is neither a file nor a folder")
    return [_Member(name or readable_name(path.name), path.stat().st_size, partial(FileIO, path))]


def _open_zip(source: Path) -> zipfile.ZipFile:
    """Open a zip, reading its names as UTF-8 if they can be, and else as code page 437.

    macOS writes UTF-8 names without marking them as such.
    """
    try:
        return zipfile.ZipFile(source, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(source)


class _LimitedHeader(tarfile.TarInfo):
    """Refuses a huge long name or extended header, which tarfile would read into memory."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        """Read a header. Raises UsageError if the size that it claims is over the limit."""
        header = super().frombuf(buf, encoding, errors)
        if header.size > (limits.SUBMISSION_BYTES if header.isreg() else limits.MIB):
            raise _too_large()
        return header


def _in_folder(top: Path) -> Iterator[_Member]:
    def fail(error: OSError) -> None:
        raise error

    for folder, folders, files in os.walk(top, onerror=fail):
        place = readable_name(os.path.relpath(folder, top))
        _safe_path(place)
        links = [name for name in folders if os.path.islink(Path(folder, name))]
        # These folders are listed, to be reported as left out, but their contents are not.
        skipped = {*filter(is_clutter, folders), *_made_by_a_tool([*folders, *files])}
        for name in skipped.intersection(folders):
            yield _Member(f"{place}/{readable_name(name)}/")
        folders[:] = [name for name in folders if name not in skipped]
        for entry in files + links:
            path = Path(folder, entry)
            status = path.lstat()
            name = readable_name(str(path.relative_to(top)))
            if stat.S_ISREG(status.st_mode):
                yield _Member(name, status.st_size, partial(FileIO, path))
            else:
                target = os.path.relpath(os.path.realpath(path), top)
                yield _Member(name, link=readable_name(target))


def _in_tar(archive: tarfile.TarFile) -> Iterator[_Member]:
    for entry in archive:
        if archive.offset > limits.SUBMISSION_BYTES + 1024 * limits.SUBMISSION_FILES:
            raise _too_large()
        name = readable_name(entry.name)
        link = readable_name(entry.linkname)
        if entry.isreg():
            yield _Member(name, entry.size, partial(archive.extractfile, entry))
        elif entry.isdir():
            yield _Member(f"{name}/")
        else:
            yield _Member(name, link=link if entry.islnk() else _link_target(name, link))


def _in_zip(archive: zipfile.ZipFile) -> Iterator[_Member]:
    for entry in archive.infolist():
        name = unicodedata.normalize("NFC", entry.filename).replace("\\", "/")
        if stat.S_ISLNK(entry.external_attr >> 16):
            with archive.open(entry) as link:
                target = link.read(_LONGEST_PATH).decode(errors="replace")
            yield _Member(name, link=_link_target(name, target))
        else:
            yield _Member(name, entry.file_size, partial(archive.open, entry))


def _link_target(name: str, link: str) -> str:
    return posixpath.join(posixpath.dirname(name), link)


def _select_files(members: Sequence[_Member]) -> tuple[dict[str, _Member], list[Omission]]:
    """Return the files to write, by path, and what is left out.

    A link becomes a copy of the file that it leads to.
    """
    if len(members) > _MOST_ENTRIES:
        raise _too_many()
    # Some zips, such as Dropbox's, begin with an entry for their own top.
    paths = {_safe_path(member.path): member for member in members if member.path != "/"}
    unwanted = _unwanted(paths)
    files = {}
    omissions = set()
    for path, member in sorted(paths.items()):
        outermost = next((each for each in (*path.parents[::-1], path) if each in unwanted), None)
        if outermost:
            omissions.add(Omission(str(outermost), unwanted[outermost]))
            continue
        if member.path.endswith("/") or not path.parts:
            continue
        if member.link is not None:
            linked = PurePosixPath(posixpath.normpath(member.link))
            if linked in paths and linked not in unwanted:
                member = paths[linked]
        if member.open and not member.path.endswith("/"):
            files[str(path)] = member
        else:
            omissions.add(Omission(str(path), _NO_LINKS))
    if len(files) > limits.SUBMISSION_FILES:
        raise _too_many()
    if sum(member.size for member in files.values()) > limits.SUBMISSION_BYTES:
        raise _too_large()
    return files, sorted(omissions)


def _unwanted(paths: Mapping[PurePosixPath, _Member]) -> dict[PurePosixPath, str]:
    """Return the files and folders that are never part of a bot, each with its `Omission.rule`."""
    folders = {folder for path in paths for folder in path.parents}
    folders |= {path for path, member in paths.items() if member.path.endswith("/")}
    contents = defaultdict(list)
    for path in {*paths, *folders} - {PurePosixPath()}:
        contents[path.parent].append(path.name)
    marked = {folder for folder, names in contents.items() if _TOOL_FOLDERS.keys() & names}
    has_other_code = any(is_source(path) and marked.isdisjoint(path.parents) for path in paths)
    unwanted = {}
    for folder, names in contents.items():
        made = _made_by_a_tool(names)
        # A tool's folder goes whole, unless the bot's own code may be in it too.
        belongs_to_tool = len(made) == len(names) or (has_other_code and _CMAKE not in names)
        if folder in marked and folder.parts and belongs_to_tool:
            unwanted[folder] = ""
        # Cargo refuses a vendored crate that lacks any of its files.
        is_own = "vendor" not in folder.parts
        for name in names:
            is_folder = folder / name in folders
            if is_own and ignoring.matches(_CREDENTIALS, name, is_folder):
                unwanted[folder / name] = _NO_CREDENTIALS
            elif (
                (is_own and ignoring.matches(_MADE_BY_TOOLS, name, is_folder))
                or name in made
                or is_clutter(name)
            ):
                unwanted[folder / name] = ""
    return unwanted


def _made_by_a_tool(names: Collection[str]) -> set[str]:
    """Return those of a folder's entries that belong to a virtual environment, a build or a cache.

    If the folder has such a tool's marker file, that is all of them, unless it holds code too.
    """
    marks = _TOOL_FOLDERS.keys() & names
    if not marks:
        return set()
    has_code = _CMAKE in names or any(
        is_source(PurePosixPath(name)) or MANIFEST.fullmatch(name) for name in names
    )
    made = marks.union(*(_TOOL_FOLDERS[mark] for mark in marks))
    return made.intersection(names) if has_code else set(names)


def _safe_path(name: str) -> PurePosixPath:
    """Return a member's path. Raises UsageError if it leads outside, or is too long."""
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:/", name) or "\0" in name:
        raise UsageError(f"the path {shorten(name)} leads out of the archive")
    if len(path.parts) > _DEEPEST or len(name.encode()) > _LONGEST_PATH:
        raise UsageError(f"the path {shorten(name)} is too long")
    return path


def _too_many() -> UsageError:
    return UsageError(f"it has more than the limit of {limits.SUBMISSION_FILES:,} files")


def _too_large() -> UsageError:
    return UsageError(f"unpacked, it is over the limit of {limits.SUBMISSION_BYTES >> 20:,} MB")


def _write(member: _Member, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    assert member.open
    source = member.open()
    assert source
    remaining = member.size  # No more is written than was counted toward the limit.
    with source, path.open("wb") as copy:
        while remaining > 0:
            data = source.read(min(remaining, limits.MIB))
            if not data:
                break
            remaining -= copy.write(data)
