"""Lists a folder of hand-ins by who handed them in. Nothing is unpacked here.

Each platform has a function in `_PLATFORMS`, which takes the entries that are named in its way.
Whatever none of them takes is a hand-in of its own, named after its file.
"""

import os
import re
import zipfile
from collections import defaultdict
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
from harness.errors import UsageError
from harness.seeds import derive

CANVAS, MOODLE, GRADESCOPE, CLASSROOM = "Canvas", "Moodle", "Gradescope", "GitHub Classroom"
_PLATFORMS_OWN = (".csv", ".xlsx", ".html", ".json", ".yml", ".txt")  # Beside a download.


class Person(NamedTuple):
    name: str
    ids: tuple[str, ...] = ()  # The first is the main one.
    team: str = ""


class HandIn(NamedTuple):
    """What one person or team has handed in."""

    name: str
    files: dict[str, Path]  # By the name that each plays under, which is "" for a whole folder.
    people: tuple[Person, ...] = ()
    platform: str = ""
    order: float | None = None  # Higher for a later upload, where the platform tells.
    is_late: bool = False
    replaced: tuple[str, ...] = ()  # The earlier uploads of its files.

    @property
    def originals(self) -> list[str]:
        """The names of its files in the download."""
        return list(dict.fromkeys(readable_name(path.name) for path in self.files.values()))


class Download(NamedTuple):
    hand_ins: list[HandIn]
    taken: set[Path]  # The entries that those are made of, and the platform's own.


def list_hand_ins(folder: Path, private: Collection[Path]) -> list[HandIn]:
    """List a folder's hand-ins, but none of the `private` files. Raises UsageError."""
    entries = [path for path in _entries(folder) if path not in private]
    if export := _gradescope_export(folder) or _classroom_clone(folder):
        hand_ins, taken = export
    else:
        hand_ins, taken = [], set()
    spread = [inner for path in entries if path not in taken for inner in _spread(path)]
    for platform in _PLATFORMS:
        found = platform([path for path in spread if path not in taken])
        hand_ins, taken = hand_ins + found.hand_ins, taken | found.taken
    for path in (path for path in spread if path not in taken):
        if _is_packed_download(path):
            if not taken:
                raise UsageError(f"{path} is a whole download; unpack it into that folder")
        elif not (taken and path.suffix.lower() in _PLATFORMS_OWN):
            hand_ins.append(plain_hand_in(path))
    return hand_ins


def plain_hand_in(path: Path) -> HandIn:
    """Take a folder, an archive or a lone file. The last is renamed, as its name is a person's."""
    is_folder = os.path.isdir(path)
    name = name_of(path.name, is_folder)
    if is_folder:
        own_name = ""
    else:
        own_name = (
            readable_name(path.name) if is_archive(path.name) else f"bot{path.suffix.lower()}"
        )
    return HandIn(name, {own_name: path}, (Person(name, (name,)),))


def owner_in(entry: str) -> str | None:
    """Give the name of the hand-in that an entry of Canvas's or Moodle's belongs to."""
    found = _CANVAS_FILE.fullmatch(entry) or _MOODLE_ENTRY.fullmatch(entry)
    return found and _name_with_id(found)


def _entries(folder: Path) -> list[Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise UsageError(f"cannot read the folder {folder}: {error.strerror}") from None
    return [
        path
        for path in paths
        if is_source(path) or is_archive(path.name) or not path.name.startswith(".")
        if not (is_clutter(path.name) or path.stem.lower() == "readme")
    ]


def _entries_if_any(folder: Path) -> list[Path]:
    with suppress(UsageError):
        return _entries(folder)
    return []


def _spread(path: Path) -> list[Path]:
    """Give the entries of a download that was unpacked into a folder of its own, or else itself."""
    inside = [] if owner_in(path.name) else _entries_if_any(path)
    return inside if inside and all(_is_a_platforms(each.name) for each in inside) else [path]


def _is_a_platforms(name: str) -> bool:
    return bool(owner_in(name) or _CANVAS_TEXT.fullmatch(name))


def _is_packed_download(path: Path) -> bool:
    if path.suffix.lower() != ".zip" or not os.path.isfile(path):
        return False
    with suppress(Exception), zipfile.ZipFile(path) as archive:  # Damage is told of later.
        paths = [PurePath(name) for name in archive.namelist()]
        is_export = any(each.name == _GRADESCOPE_LIST for each in paths)
        return is_export or (bool(paths) and all(_is_a_platforms(p.parts[0]) for p in paths))
    return False


def _name_with_id(found: re.Match[str]) -> str:
    return "_".join(filter(None, [as_bot_name(found["name"])[:60], found["id"]]))


_NUMBER = r"[1-9]\d{0,18}"
_CANVAS_OWNER = (
    rf"(?P<early>LATE_)?(?P<name>[^\W_]*?)(?P<late>_(?:LATE|late))?"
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
        found = _CANVAS_FILE.fullmatch(readable_name(path.name))
        if found and found["file"] not in (".", ".."):
            uploads[_name_with_id(found)].append((found, path))
            taken.add(path)
    return Download([_canvas_hand_in(name, own) for name, own in uploads.items()], taken)


def _canvas_hand_in(name: str, uploads: list[tuple[re.Match[str], Path]]) -> HandIn:
    uploads = sorted(uploads, key=lambda upload: int(upload[0]["upload"]))
    files = {}
    for found, path in uploads:
        own_name = _CANVAS_REPEAT.sub("", found["file"]).lstrip(".") and found["file"]
        if not (is_code(path) or is_archive(_CANVAS_REPEAT.sub("", own_name))):
            files[found["file"]] = path  # The number in `weights-2.bin` may be the student's own.
        files[_CANVAS_REPEAT.sub("", own_name) or found["file"]] = path
    last, playing = uploads[-1][0], set(files.values())
    return HandIn(
        name,
        files,
        (Person(last["name"], (last["id"],)),),
        CANVAS,
        order=int(last["upload"]),
        is_late=bool(last["early"] or last["late"]),
        replaced=tuple(readable_name(path.name) for _, path in uploads if path not in playing),
    )


_MOODLE_ENTRY = re.compile(
    r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_(?P<kind>[a-z]+)(?:_(?P<file>.*))?"
)


def _moodle(entries: list[Path]) -> Download:
    """Take folders named NAME_ID_assignsubmission_file, or files whose names begin so."""
    loose: dict[str, dict[str, Path]] = defaultdict(dict)
    folders, people, taken = [], {}, set()
    for path in entries:
        found = _MOODLE_ENTRY.fullmatch(readable_name(path.name))
        if not found:
            continue
        taken.add(path)
        name = _name_with_id(found)
        people[name] = (Person(found["name"], (found["id"],) if found["id"] else ()),)
        if found["kind"] == "file" and (found["file"] or "").strip("."):
            loose[name][found["file"]] = path
        elif found["kind"] == "file":
            folders.append((name, {"": path}))
    uploads = [*folders, *loose.items()]
    return Download([HandIn(name, files, people[name], MOODLE) for name, files in uploads], taken)


_GRADESCOPE_LIST = "submission_metadata.yml"


def _gradescope(entries: list[Path]) -> Download:
    """Take the folders of exports. Each person plays in their latest submission alone."""
    exports = [path for path in entries if os.path.isfile(path / _GRADESCOPE_LIST)]
    return Download(_latest_of([each for e in exports for each in _submissions_of(e)]), {*exports})


def _gradescope_export(folder: Path) -> Download | None:
    if not os.path.isfile(folder / _GRADESCOPE_LIST):
        return None
    own = {path for path in _entries(folder) if path.name.startswith("submission_")}
    return Download(_latest_of(_submissions_of(folder)), own)


def _submissions_of(export: Path) -> list[HandIn]:
    path = export / _GRADESCOPE_LIST
    if path.stat().st_size > limits.DOWNLOAD_LIST_BYTES:
        raise UsageError(f"{path} is over the limit of {limits.DOWNLOAD_LIST_BYTES >> 20} MiB")
    try:
        # The base loader keeps every value as text, and so an id's leading zeros.
        listed = yaml.load(path.read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        return [
            HandIn(
                folder,
                {"": export / PurePath(folder).name},
                tuple(map(_submitter, about[":submitters"])),
                GRADESCOPE,
                _seconds(about.get(":created_at", "")),
            )
            for folder, about in listed.items()
        ]
    except (yaml.YAMLError, LookupError, TypeError, AttributeError, ValueError, RecursionError):
        raise UsageError(f"{path} is not as Gradescope writes it; download it again") from None


def _submitter(about: dict[str, Any]) -> Person:
    ids = (about.get(":sid", ""), about.get(":email", ""))
    return Person(about[":name"].strip(), tuple(each.strip() for each in ids if each.strip()))


def _seconds(moment: str) -> float:
    return datetime.fromisoformat(moment.replace(" Z", "Z")).timestamp() if moment else 0


def _latest_of(submissions: list[HandIn]) -> list[HandIn]:
    def identity(person: Person) -> str:
        return person.ids[-1].lower() if person.ids else person.name

    seen: set[str] = set()
    by_name = defaultdict(list)
    for each in sorted(submissions, key=lambda s: (s.order, len(s.name), s.name), reverse=True):
        people = tuple(person for person in each.people if identity(person) not in seen)
        seen.update(map(identity, people))
        if people:
            name = as_bot_name(" & ".join(sorted(person.name for person in people)))
            by_name[name].append(each._replace(name=name, people=people))
    # An id may be private, and a bot's name may be published.
    return [
        each._replace(name=f"{name} {derive(identity(each.people[0]))[:4]}") if others else each
        for name, (first, *others) in by_name.items()
        for each in (first, *others)
    ]


def _classroom(entries: list[Path]) -> Download:
    """Take the folders that `gh classroom clone student-repos` makes."""
    clones = {path: clone for path in entries if (clone := _classroom_clone(path))}
    return Download([each for clone in clones.values() for each in clone.hand_ins], {*clones})


def _classroom_clone(folder: Path) -> Download | None:
    """Read ASSIGNMENT-submissions, in which each repository is ASSIGNMENT-USER or -TEAM."""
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
