"""Copies a folder, an archive or a lone file out as plain files, less the clutter.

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
import tempfile
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from io import FileIO
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, Self

from harness import limits
from harness.config.hand_ins import ARCHIVE, is_clutter, readable_name
from harness.errors import UsageError
from harness.paths import first_bytes
from harness.text import listed, shorten
from harness.versions import ignoring

# No bot needs a document. A text may be its data, but is never its program.
DOCUMENT = re.compile(r"(readme|licen[cs]e|report)(\.(txt|rst))?|.*\.(md|pdf|docx?|odt|rtf)", re.I)
TEXT = re.compile(rf"{DOCUMENT.pattern}|(?!requirements\.txt).*\.(txt|html?)", re.I)
_LEFT_OUT = f"__pycache__/ {ignoring.LITTER} {ignoring.LOGS} {ignoring.CREDENTIALS}"
_COMPILED = (".pyc", ".o")  # Any other litter might be a bot's data, so its author is told.
_MADE_BY_A_TOOL = {"pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt"}  # These mark their folder so.
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, gzip.BadGzipFile)
_MOST_ENTRIES = 10 * limits.SUBMISSION_FILES  # With the clutter.
_DEEPEST, _LONGEST_PATH, _MOST_NESTED = 40, 1000, 2


class _Member(NamedTuple):
    path: str
    size: int = 0
    open: Callable[[], IO[bytes] | None] | None = None  # None for anything but a regular file.
    link: str | None = None  # Where it leads, from the top.


def unpack(source: Path, target: Path, nesting: int = 0) -> list[str]:
    """Write a hand-in's files below a folder. Returns remarks, or raises UsageError."""
    with ExitStack() as stack:
        try:
            members = list(islice(_members(source, stack), _MOST_ENTRIES + 1))
            files, remarks = _chosen(members)
            wanted = [path for path in files if not TEXT.fullmatch(posixpath.basename(path))]
            # Learning platforms put each student's archive into a folder or an archive of its own.
            if len(wanted) == 1 and ARCHIVE.search(wanted[0]) and nesting < _MOST_NESTED:
                scratch = stack.enter_context(tempfile.TemporaryDirectory(dir=target.parent))
                _write(files[wanted[0]], inner := Path(scratch, posixpath.basename(wanted[0])))
                return remarks + unpack(inner, target, nesting + 1)
            paths = defaultdict(list)
            for path, member in files.items():
                paths[member].append(target / path)
            # Each once and in their own order, since a compressed tar can only be read forwards.
            for member in filter(paths.__contains__, members):
                first, *links = paths.pop(member)
                _write(member, first)
                for link in links:
                    _write(member._replace(open=partial(FileIO, first)), link)
        except (*_DAMAGE, EOFError, ValueError, OverflowError, RuntimeError) as error:
            raise UsageError(_explained(error)) from None
    return remarks


def _explained(error: Exception) -> str:
    if "encrypted" in str(error):
        return "the archive needs a password; hand it in without one"
    reason = shorten(str(error).partition("\n")[0])
    return f"the archive is damaged, or is no zip or tar file that can be read ({reason})"


def _members(source: Path, stack: ExitStack) -> Iterator[_Member]:
    if source.is_dir():
        return _in_folder(source.resolve())
    if not source.is_file():
        raise UsageError("it is neither a file nor a folder")
    if not ARCHIVE.search(source.name):
        size = source.stat().st_size
        return iter([_Member(f"bot{source.suffix.lower()}", size, partial(FileIO, source))])
    # By its content, since people rename archives.
    if source.suffix.lower() != ".tar" and first_bytes(source, 2) == b"PK":
        return _in_zip(stack.enter_context(_open_zip(source)))
    return _in_tar(stack.enter_context(tarfile.open(source, "r:*", tarinfo=_LimitedHeader)))


def _open_zip(source: Path) -> zipfile.ZipFile:
    """Names are UTF-8 if they can be, since macOS does not mark them, and else code page 437."""
    try:
        return zipfile.ZipFile(source, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(source)


class _LimitedHeader(tarfile.TarInfo):
    """tarfile reads a long name or an extended header into memory, whatever size it claims."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        header = super().frombuf(buf, encoding, errors)
        if header.size > (limits.SUBMISSION_BYTES if header.isreg() else limits.MIB):
            raise _too_large()
        return header


def _in_folder(top: Path) -> Iterator[_Member]:
    def fail(error: OSError) -> None:
        raise error

    for folder, folders, files in os.walk(top, onerror=fail):
        links = [name for name in folders if os.path.islink(Path(folder, name))]
        is_skipped = Path(folder) != top and _MADE_BY_A_TOOL.intersection(files)
        _checked(readable_name(os.path.relpath(folder, top)))
        folders[:] = [name for name in folders if not (is_skipped or is_clutter(name))]
        for path in () if is_skipped else (Path(folder, name) for name in files + links):
            status, name = path.lstat(), readable_name(str(path.relative_to(top)))
            if stat.S_ISREG(status.st_mode):
                yield _Member(name, status.st_size, partial(FileIO, path))
            else:
                yield _Member(
                    name, link=readable_name(os.path.relpath(os.path.realpath(path), top))
                )


def _in_tar(archive: tarfile.TarFile) -> Iterator[_Member]:
    for entry in archive:
        if archive.offset > limits.SUBMISSION_BYTES + 1024 * limits.SUBMISSION_FILES:
            raise _too_large()
        name, link = readable_name(entry.name), readable_name(entry.linkname)
        if entry.isreg():
            yield _Member(name, entry.size, partial(archive.extractfile, entry))
        elif entry.isdir():
            yield _Member(f"{name}/")
        else:
            yield _Member(name, link=link if entry.islnk() else _beside(name, link))


def _in_zip(archive: zipfile.ZipFile) -> Iterator[_Member]:
    for entry in archive.infolist():
        name = unicodedata.normalize("NFC", entry.filename).replace("\\", "/")
        if stat.S_ISLNK(entry.external_attr >> 16):
            with archive.open(entry) as link:
                yield _Member(
                    name, link=_beside(name, link.read(_LONGEST_PATH).decode(errors="replace"))
                )
        else:
            yield _Member(name, entry.file_size, partial(archive.open, entry))


def _beside(name: str, link: str) -> str:
    return posixpath.join(posixpath.dirname(name), link)


def _chosen(members: Sequence[_Member]) -> tuple[dict[str, _Member], list[str]]:
    """Give the files to write, by path. A link becomes a copy of the file that it leads to."""
    if len(members) > _MOST_ENTRIES:
        raise _too_many()
    paths = {_checked(member.path): member for member in members}
    made = {path.parent for path in paths if path.name in _MADE_BY_A_TOOL} - {PurePosixPath()}
    files, not_files, litter = {}, [], []
    for path, member in sorted(paths.items()):
        if member.path.endswith("/") or not made.isdisjoint(path.parents) or _is_unwanted(path):
            continue
        # Cargo refuses a vendored crate that lacks any of its files.
        if "vendor" not in path.parts and ignoring.matches_path(_LEFT_OUT, str(path)):
            if path.suffix.lower() not in _COMPILED:
                litter.append(shorten(str(path)))
            continue
        if member.link is not None:
            member = paths.get(PurePosixPath(posixpath.normpath(member.link)), member)
        if member.open and not member.path.endswith("/"):
            files[str(path)] = member
        else:
            not_files.append(shorten(str(path)))
    if len(files) > limits.SUBMISSION_FILES:
        raise _too_many()
    if sum(member.size for member in files.values()) > limits.SUBMISSION_BYTES:
        raise _too_large()
    rules = {
        "only files and links to its own files are kept": not_files,
        "files named like logs, backups or credentials are left out": litter,
    }
    return files, [
        f"{rule}, so it lacks {listed(names, most=4)}" for rule, names in rules.items() if names
    ]


def _checked(name: str) -> PurePosixPath:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:/", name) or "\0" in name:
        raise UsageError(f"the path {shorten(name)} leads out of the archive")
    if len(path.parts) > _DEEPEST or len(name.encode()) > _LONGEST_PATH:
        raise UsageError(f"the path {shorten(name)} is too long")
    return path


def _is_unwanted(path: PurePosixPath) -> bool:
    return not path.parts or any(map(is_clutter, path.parts))


def _too_many() -> UsageError:
    return UsageError(f"it has more than the limit of {limits.SUBMISSION_FILES:,} files")


def _too_large() -> UsageError:
    return UsageError(f"unpacked, it is over the limit of {limits.SUBMISSION_BYTES >> 20:,} MB")


def _write(member: _Member, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    source, left = member.open and member.open(), member.size
    assert source
    with source, path.open("wb") as copy:
        while left > 0 and (data := source.read(min(left, limits.MIB))):
            left -= copy.write(data)
