"""Lists a folder of hand-ins by who handed them in. Nothing is unpacked here.

Each platform has a function in `_PLATFORMS`, which takes the entries that are named in that
platform's way. Any other entry is a plain hand-in, which is named after its file or folder.
"""

import os
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import yaml

from harness import limits
from harness.contest.file_names import (
    as_bot_name,
    is_archive,
    is_clutter,
    is_code,
    is_source,
    name_of,
    readable_name,
)
from harness.contest.layout import files_below
from harness.errors import UsageError
from harness.seeds import derive

CANVAS = "Canvas"
MOODLE = "Moodle"
GRADESCOPE = "Gradescope"
CLASSROOM = "GitHub Classroom"
# Beside a platform's entries, such files are its lists and pages, and not hand-ins.
_LIST_SUFFIXES = (".csv", ".xlsx", ".html", ".json", ".yml", ".txt")


class Person(NamedTuple):
    """Someone as a class list or a download describes them."""

    name: str
    ids: tuple[str, ...] = ()  # The first is the main one.
    team: str = ""


class HandIn(NamedTuple):
    """What one person or team has handed in."""

    name: str
    files: dict[str, Path]  # By the name that each gets in the bot, or "" for a whole folder.
    people: tuple[Person, ...] = ()
    platform: str = ""  # Empty for a plain hand-in.
    order: float | None = None  # Higher for a later upload, where the platform tells.
    is_late: bool = False
    replaced: tuple[str, ...] = ()  # The earlier uploads of its files.

    @property
    def originals(self) -> list[str]:
        """The names of its files in the download."""
        return list(dict.fromkeys(readable_name(path.name) for path in self.files.values()))


class Download(NamedTuple):
    """The hand-ins that one platform's function has found."""

    hand_ins: list[HandIn]
    taken: set[Path]  # The entries that it has used up, with the platform's own files.


def list_hand_ins(folder: Path, private: Collection[Path]) -> list[HandIn]:
    """List a folder's hand-ins. The `private` files, such as the class list, are passed over.

    Raises UsageError if the folder or a Gradescope export cannot be read, or if a zipped download
    has files that have not been unpacked.
    """
    entries = [path for path in _entries(folder) if path not in private]
    # The folder may itself be an export.
    hand_ins, taken = _gradescope_export(folder) or _classroom_clone(folder) or Download([], set())
    candidates = []
    for path in entries:
        if path not in taken:
            candidates += _unwrap_download(path)
    for platform in _PLATFORMS:
        download = platform([path for path in candidates if path not in taken])
        hand_ins += download.hand_ins
        taken |= download.taken
    for path in candidates:
        if path in taken:
            continue
        if members := _members_of_download(path):
            if not _are_unpacked(members, taken):
                raise UsageError(
                    f"{path} is a whole download; unpack it into that folder, "
                    "or remove it if it is out of date"
                )
        elif not (taken and _is_list(path)):
            hand_ins.append(plain_hand_in(path))
    return hand_ins


def plain_hand_in(path: Path) -> HandIn:
    """Return the hand-in that one folder, archive or file is, named after that path."""
    is_folder = os.path.isdir(path)
    name = name_of(path.name, is_folder)
    if is_folder:
        name_in_bot = ""
    elif is_archive(path.name):
        name_in_bot = readable_name(path.name)
    else:
        name_in_bot = f"bot{path.suffix.lower()}"  # The file's own name is a person's.
    return HandIn(name, {name_in_bot: path}, (Person(name, (name,)),))


def owner_in(entry: str) -> str | None:
    """Return the name of the hand-in that a Canvas or Moodle entry is part of, or else None.

    >>> owner_in("smithann_LATE_12_3456_bot.py")
    'smithann_12'
    """
    match = _CANVAS_FILE.fullmatch(entry) or _MOODLE_ENTRY.fullmatch(entry)
    return _name_with_id(match) if match else None


def _entries(folder: Path) -> list[Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise UsageError(f"cannot read the folder {folder}: {error.strerror}") from None
    return [path for path in paths if _may_be_handed_in(path)]


def _may_be_handed_in(path: Path) -> bool:
    if is_clutter(path.name) or path.stem.lower() == "readme":
        return False
    return is_source(path) or is_archive(path.name) or not path.name.startswith(".")


def _is_list(path: Path) -> bool:
    return path.suffix.lower() in _LIST_SUFFIXES


def _entries_if_any(folder: Path) -> list[Path]:
    with suppress(UsageError):
        return _entries(folder)
    return []


def _unwrap_download(path: Path) -> list[Path]:
    """Return the entries of a folder that holds a Canvas or Moodle download, or else `[path]`."""
    if owner_in(path.name) or _holds_a_link(path):
        return [path]
    inside = _entries_if_any(path)
    names = [readable_name(entry.name) for entry in inside]
    return inside if _is_download(path.name, names) else [path]


def _is_download(name: str, entries: Collection[str]) -> bool:
    """Whether a folder or a zip with this name and these entries is Canvas's or Moodle's download.

    A student's own `bot_2024_11_05.py` is named in Canvas's way too. So Canvas's entries must be of
    several people, unless the download has the name that Canvas gave it.
    """
    not_moodles = [entry for entry in entries if not _MOODLE_ENTRY.fullmatch(entry)]
    as_canvas = [
        _CANVAS_FILE.fullmatch(each) or _CANVAS_TEXT.fullmatch(each) for each in not_moodles
    ]
    if not entries or not all(as_canvas):
        return False
    has_moodle_entry = len(not_moodles) < len(entries)
    if has_moodle_entry or name.lower().startswith("submissions"):
        return True
    names = {match["name"] for match in as_canvas if match}
    ids = {match["id"] for match in as_canvas if match}
    is_anonymous = names == {"anon"}  # With anonymous grading, Canvas calls everyone that.
    return len(ids) > 1 and (len(names) > 1 or is_anonymous)


def _holds_a_link(folder: Path) -> bool:
    """Whether a folder has a link among its entries, which no platform's download has.

    A download's entries are followed wherever they lead. So an entrant's folder that passed for a
    download could bring the organizer's files, or a rival's, into the bot.
    """
    return any(map(os.path.islink, _entries_if_any(folder)))


def _members_of_download(path: Path) -> list[zipfile.ZipInfo]:
    """List the files of a zip that is a whole download. The list is empty for any other path."""
    if path.suffix.lower() != ".zip" or not os.path.isfile(path):
        return []
    # A damaged zip is reported later, when it is read as a hand-in.
    with suppress(Exception), zipfile.ZipFile(path) as archive:
        files = {PurePath(each.filename): each for each in archive.infolist() if not each.is_dir()}
        files = {name: each for name, each in files.items() if not any(map(is_clutter, name.parts))}

        def entries_of(folder: PurePath) -> set[str]:
            inside = [name for name in files if name.is_relative_to(folder)]
            return {name.relative_to(folder).parts[0] for name in inside}

        exports = [name.parent for name in files if name.name == _GRADESCOPE_LIST]
        is_export = bool(exports) and _is_export(entries_of(min(exports)))
        if is_export or _is_download(path.name, entries_of(PurePath())):
            return list(files.values())
    return []


def _are_unpacked(members: list[zipfile.ZipInfo], entries: Collection[Path]) -> bool:
    """Whether the contents of all these members of a zip are at or below the entries.

    Names are not compared, since the programs that unzip decode them in different ways.
    """
    wanted = Counter((member.file_size, member.CRC) for member in members)
    sizes = {size for size, _ in wanted}
    for entry in entries:
        for path in files_below(entry) or [entry]:
            with suppress(OSError):
                if path.is_file() and path.stat().st_size in sizes:
                    contents = path.read_bytes()
                    wanted[len(contents), zlib.crc32(contents)] -= 1
    return max(wanted.values()) <= 0


def _name_with_id(match: re.Match[str]) -> str:
    return "_".join(filter(None, [as_bot_name(match["name"])[:60], match["id"]]))


_NUMBER = r"[1-9]\d{0,18}"
_CANVAS_OWNER = (
    rf"(?P<late_prefix>LATE_)?(?P<name>[^\W_]*?)(?P<late>_(?:LATE|late))?"
    rf"_(?P<id>{_NUMBER}|(?<=anon_)[^\W_]{{5}})"
)
_CANVAS_FILE = re.compile(rf"{_CANVAS_OWNER}_(?P<upload>{_NUMBER})_(?P<file>.+)")
_CANVAS_TEXT = re.compile(rf"{_CANVAS_OWNER}_(text|link)\.html")
# What Canvas adds to the name of a file that the student has uploaded before.
_CANVAS_REPEAT = re.compile(r"(-\d+|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})+(?=(\.\w+)?$)")


def _canvas(entries: list[Path]) -> Download:
    """Take files named NAME[_LATE]_USER_UPLOAD_FILE. Canvas numbers its uploads in order."""
    uploads = defaultdict(list)
    taken = {path for path in entries if _CANVAS_TEXT.fullmatch(readable_name(path.name))}
    for path in entries:
        match = _CANVAS_FILE.fullmatch(readable_name(path.name))
        if match and match["file"] not in (".", ".."):
            uploads[_name_with_id(match)].append((match, path))
            taken.add(path)
    return Download([_canvas_hand_in(name, files) for name, files in uploads.items()], taken)


def _canvas_hand_in(name: str, uploads: list[tuple[re.Match[str], Path]]) -> HandIn:
    """Make one hand-in of a person's uploads. A file's latest upload replaces the earlier ones."""
    uploads = sorted(uploads, key=lambda upload: int(upload[0]["upload"]))
    files = {}
    for match, path in uploads:
        numbered = match["file"]
        unnumbered = _CANVAS_REPEAT.sub("", numbered)
        if not unnumbered.strip("."):
            unnumbered = numbered
        if not (is_code(path) or is_archive(unnumbered)):
            files[numbered] = path  # The number in `weights-2.bin` may be the student's own.
        files[unnumbered] = path
    last, _ = uploads[-1]
    kept = set(files.values())
    return HandIn(
        name,
        files,
        (Person(last["name"], (last["id"],)),),
        CANVAS,
        order=int(last["upload"]),
        is_late=bool(last["late_prefix"] or last["late"]),
        replaced=tuple(readable_name(path.name) for _, path in uploads if path not in kept),
    )


_MOODLE_ENTRY = re.compile(
    r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_(?P<kind>[a-z]+)(?:_(?P<file>.*))?"
)


def _moodle(entries: list[Path]) -> Download:
    """Take folders named NAME_ID_assignsubmission_file, or files whose names begin so."""
    loose_files: dict[str, dict[str, Path]] = defaultdict(dict)
    folders = []
    people = {}
    taken = set()
    for path in entries:
        match = _MOODLE_ENTRY.fullmatch(readable_name(path.name))
        if not match:
            continue
        taken.add(path)
        name = _name_with_id(match)
        ids = (match["id"],) if match["id"] else ()
        people[name] = (Person(match["name"], ids),)
        if match["kind"] != "file":
            continue  # It is an online text or a comment.
        if (match["file"] or "").strip("."):
            loose_files[name][match["file"]] = path
        else:
            folders.append((name, {"": path}))
    uploads = [*folders, *loose_files.items()]
    return Download([HandIn(name, files, people[name], MOODLE) for name, files in uploads], taken)


_GRADESCOPE_LIST = "submission_metadata.yml"


def _gradescope(entries: list[Path]) -> Download:
    """Take the folders that are Gradescope exports."""
    exports = [
        path
        for path in entries
        if _is_export([entry.name for entry in _entries_if_any(path)]) and not _holds_a_link(path)
    ]
    submissions = [each for export in exports for each in _submissions_of(export)]
    return Download(_latest_of(submissions), set(exports))


def _is_export(entries: Collection[str]) -> bool:
    """Whether a folder's entries are Gradescope's list, and its submissions if there are any."""
    has_submissions = any(re.fullmatch(r"submission_\d+", entry) for entry in entries)
    return _GRADESCOPE_LIST in entries and (has_submissions or len(entries) == 1)


def _gradescope_export(folder: Path) -> Download | None:
    """Read a folder as a Gradescope export. Returns None if it is not one."""
    if not os.path.isfile(folder / _GRADESCOPE_LIST):
        return None
    taken = {path for path in _entries(folder) if path.name.startswith("submission_")}
    return Download(_latest_of(_submissions_of(folder)), taken)


def _submissions_of(export: Path) -> list[HandIn]:
    """List every submission of an export, each named after its folder."""
    path = export / _GRADESCOPE_LIST
    if path.stat().st_size > limits.DOWNLOAD_LIST_BYTES:
        raise UsageError(f"{path} is over the limit of {limits.DOWNLOAD_LIST_BYTES >> 20} MiB")
    try:
        # The base loader keeps every value as text, and so an id's leading zeros.
        metadata = yaml.load(path.read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        return [
            HandIn(
                folder,
                {"": _entry_of(export, folder)},
                tuple(map(_submitter, about[":submitters"])),
                GRADESCOPE,
                _seconds(about.get(":created_at", "")),
            )
            for folder, about in metadata.items()
        ]
    except (yaml.YAMLError, LookupError, TypeError, AttributeError, ValueError, RecursionError):
        raise UsageError(f"{path} is not as Gradescope writes it; download it again") from None


def _entry_of(export: Path, name: str) -> Path:
    """Return the entry of an export that its list names. Raises ValueError if it is not one."""
    entry = PurePath(name).name
    if entry in ("", ".."):
        raise ValueError(name)
    return export / entry


def _submitter(about: dict[str, Any]) -> Person:
    ids = (about.get(":sid", ""), about.get(":email", ""))
    return Person(about[":name"].strip(), tuple(each.strip() for each in ids if each.strip()))


def _seconds(moment: str) -> float:
    return datetime.fromisoformat(moment.replace(" Z", "Z")).timestamp() if moment else 0


def _latest_of(submissions: list[HandIn]) -> list[HandIn]:
    """Keep each person in their latest submission alone, and name each after its people."""

    def identity(person: Person) -> str:
        return person.ids[-1].lower() if person.ids else person.name

    def recency(submission: HandIn) -> tuple[float | None, int, str]:
        # The length comes first so that `submission_10` follows `submission_9`.
        return submission.order, len(submission.name), submission.name

    seen: set[str] = set()
    by_name = defaultdict(list)
    for submission in sorted(submissions, key=recency, reverse=True):
        people = tuple(person for person in submission.people if identity(person) not in seen)
        seen.update(map(identity, people))
        if people:
            name = as_bot_name(" & ".join(sorted(person.name for person in people)))
            by_name[name].append(submission._replace(people=people))
    latest = []
    for name, same_name in by_name.items():
        for submission in same_name:
            # A digest tells them apart, since an id may be private and a bot's name published.
            suffix = f" {derive(identity(submission.people[0]))[:4]}" if len(same_name) > 1 else ""
            latest.append(submission._replace(name=name + suffix))
    return latest


def _classroom(entries: list[Path]) -> Download:
    """Take the folders that `gh classroom clone student-repos` makes.

    Whatever else has been put into one of them is a plain hand-in.
    """
    hand_ins = []
    taken = set()
    for path in entries:
        clone = _classroom_clone(path)
        if clone and not _holds_a_link(path):
            others = [entry for entry in _entries(path) if entry not in clone.taken]
            hand_ins += clone.hand_ins
            hand_ins += [plain_hand_in(entry) for entry in others if not _is_list(entry)]
            taken.add(path)
    return Download(hand_ins, taken)


def _classroom_clone(folder: Path) -> Download | None:
    """Read a folder named ASSIGNMENT-submissions. Returns None for any other folder.

    Each repository in it is named ASSIGNMENT-USER or ASSIGNMENT-TEAM.
    """
    if not folder.name.endswith("-submissions"):
        return None
    prefix = folder.name.removesuffix("submissions")
    repositories = [
        path
        for path in _entries_if_any(folder)
        if path.name.startswith(prefix) and os.path.isdir(path)
    ]
    names = [as_bot_name(readable_name(path.name.removeprefix(prefix))) for path in repositories]
    hand_ins = [
        HandIn(name, {"": path}, (Person(name, (name,)),), CLASSROOM)
        for name, path in zip(names, repositories, strict=True)
    ]
    return Download(hand_ins, {*repositories}) if hand_ins else None


_PLATFORMS: list[Callable[[list[Path]], Download]] = [_moodle, _canvas, _gradescope, _classroom]
