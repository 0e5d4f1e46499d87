"""Reads a folder of hand-ins as bots.

Each hand-in is unpacked into the cache and frozen at once. From then on it is like a stored
version: it has its snapshot and nothing else, and its folder is made up. Originals are only read.
"""

import errno
import fcntl
import json
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

import harness
from harness import limits
from harness.config.document import Node, Pairs, Place, Problems, read_document
from harness.config.hand_ins import is_clutter, readable_name
from harness.config.keys import MANIFEST
from harness.config.manifests import manifest_from_entries
from harness.config.settings import HandIns
from harness.config.shapes import Entries, Fields
from harness.contest import packages
from harness.contest.programs import (
    bots_own_folder,
    files_below,
    find_manifest,
    mend,
    obvious_program,
)
from harness.contest.unpacking import DOCUMENT, TEXT, unpack
from harness.errors import UsageError, suggest
from harness.paths import cache_folder, first_bytes, forget_unused, locked
from harness.seeds import derive
from harness.storage.rows import Problem, Submission
from harness.text import listed, name_key, shorten
from harness.versions.commands import (
    OWN_PYTHON,
    as_typed,
    calls_of,
    is_binary_program,
    own_programs,
)
from harness.versions.digests import is_settled
from harness.versions.files import Claims
from harness.versions.ignoring import gitignore
from harness.versions.manifest import Manifest
from harness.versions.snapshot import HANDED_IN, Fingerprint, Snapshot, command_digest

_UNREADABLE = "it could not be read"
_ITS_OWN_KEYS = ("command", "build", "env", "games", "params", "ignore")
_ITS_MANIFEST = Fields(
    "a mapping with a command", {key: MANIFEST.keys[key] for key in _ITS_OWN_KEYS}
)
_CONTESTS_KEYS = ("version", "files", "time", "memory", "cores", "sandbox", "dir", "state")
_MOST_REMARKS = 10


class _Reading(Struct):
    """What a hand-in came to. It is kept in the cache while the original has the same `state`."""

    state: str
    bot: Snapshot | None = None
    problem: str = ""
    remarks: list[str] = []
    program: str = ""  # A digest of its files' contents, whatever their names.


class HandIn(NamedTuple):
    """The source of one submission, with any packages that it lists."""

    hand_ins: HandIns
    name: str

    def snapshot(self, claims: Claims) -> Snapshot:
        bots, (submission,) = read_hand_ins(self.hand_ins, [self.name])
        if submission.problem:
            raise UsageError(str(submission.problem))
        return packages.with_packages(bots[self.name])


def read_hand_ins(
    given: HandIns, names: Collection[str]
) -> tuple[dict[str, Snapshot], list[Submission]]:
    """Freeze those of these hand-ins that can be read, and give a line for every one."""
    folder, _, hand_ins, dependencies = given
    bots, submissions, by_program = {}, [], defaultdict(list)
    forget_unused(cache_folder() / "hand-ins")
    with locked(cache_folder() / "hand-ins" / derive(str(folder)), fcntl.LOCK_EX) as cache:
        os.utime(cache)
        places = {path: cache / derive(path.name) for paths in hand_ins.values() for path in paths}
        for withdrawn in {*cache.iterdir()} - {*places.values()}:
            shutil.rmtree(withdrawn, ignore_errors=True)
        for name in names:
            paths = hand_ins[name]
            reading = _the_one(paths, [_cached(path, places[path], dependencies) for path in paths])
            submissions.append(submission := Submission(name, remarks=reading.remarks))
            if reading.bot:
                bots[name] = reading.bot
                submission.version = reading.bot.label
                by_program[reading.program].append(submission)
            else:
                submission.problem = Problem(_UNREADABLE, *reading.problem.split("\n", 1))
    for first, *others in by_program.values():
        for submission in others:
            submission.same_as = first.bot
    return bots, submissions


def _the_one(paths: Sequence[Path], readings: Sequence[_Reading]) -> _Reading:
    """Pick the bot among hand-ins that share a name. The rest may only be copies or reports."""
    if len({each.program for each in readings if each.bot}) > 1:
        names = listed([readable_name(path.name) for path in paths], most=4)
        return _Reading("", problem=f"{names} have the same name, and differ; remove all but one")
    return next((each for each in readings if each.bot), readings[0])


def _cached(source: Path, place: Path, dependencies: bool) -> _Reading:
    statuses = list(_statuses(source))
    facts = [(name, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in statuses]
    state = derive(
        harness.__version__, *Snapshot.__struct_fields__, str(place), dependencies, ascii(facts)
    )
    can_remember = is_settled(max((status.st_ctime_ns for _, status in statuses), default=0))
    with suppress(OSError, ValueError):
        known = msgspec.convert(json.loads((place / "reading.json").read_bytes()), _Reading)
        sources = known.bot.local.contents.values() if known.bot else ()
        if known.state == state and all(map(os.path.exists, sources)):
            return known
    shutil.rmtree(place, ignore_errors=True)
    (files := place / "files").mkdir(parents=True)
    reading = _Reading(state)
    try:
        reading.remarks = unpack(source, files)
        _read(files, reading, dependencies)
    except (UsageError, ValueError, RecursionError) as error:
        reading.problem = re.sub(r"^[\d,]+ problems:\n", "", str(error).replace(f"{files}/", ""))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        where = f"{readable_name(Path(error.filename).name)}: " if error.filename else ""
        reading.problem, can_remember = f"{where}{error.strerror or error}", False
    if not reading.bot:
        shutil.rmtree(files, ignore_errors=True)
    if can_remember:
        (place / "reading.json").write_text(json.dumps(msgspec.to_builtins(reading)))
    return reading


def _statuses(source: Path) -> Iterator[tuple[str, os.stat_result]]:
    with suppress(OSError, RecursionError):
        yield "", source.stat()
        for folder, folders, files in os.walk(source):
            folders[:] = sorted(name for name in folders if not is_clutter(name))
            for path in (os.path.join(folder, name) for name in sorted(folders + files)):
                yield path, os.lstat(path)


def _read(top: Path, reading: _Reading, dependencies: bool) -> None:
    manifest = find_manifest(top)
    folder = manifest.parent if manifest else bots_own_folder(top)
    for path in files_below(folder):
        mend(path)
    entries = _own_entries(manifest, reading.remarks)
    if "command" not in entries:
        entries["command"], build = obvious_program(folder)
        entries.update({"build": build} if build and "build" not in entries else {})
    elif isinstance(entries["command"], str):
        entries["command"] = _with_slashes(entries["command"], folder)
    bot = manifest_from_entries(entries, folder)
    if bot.kind == "builtin" or "harness.bots" in as_typed(bot.command):
        raise UsageError("its command is a house bot; hand in a program of your own")
    if re.fullmatch(r"python[0-9.]*|py", bot.command[0]):
        bot = replace(bot, command=(OWN_PYTHON, *bot.command[1:]))
    bot, requirements = _with_package_lists(bot, folder, dependencies, reading.remarks)
    paths = _kept_files(bot, folder)
    if any(b"harness.bots" in first_bytes(p, limits.MIB) for p in paths if p.suffix == ".py"):
        reading.remarks.append("its code mentions harness.bots, where the house bots are")
    reading.bot = replace(
        _snapshot(replace(bot, ignore=()), folder, paths), requirements=requirements
    )
    reading.remarks = reading.remarks[:_MOST_REMARKS]
    program = [path for path in paths if path != manifest and not TEXT.fullmatch(path.name)]
    contents = (p.read_bytes().replace(b"\r\n", b"\n") for p in program)
    reading.program = derive(*sorted(sha256(data).hexdigest() for data in contents))


def _snapshot(manifest: Manifest, folder: Path, paths: Sequence[Path]) -> Snapshot:
    bot = Snapshot(manifest, HANDED_IN, Fingerprint(), whole=(".",), is_confined=True)
    bot = packages.with_files(bot, folder, paths)
    files = {name: derive("", file.digest) for name, file in bot.files.items()}
    counted = {Path(bot.path(name)) for name in files}
    own = [path.name for path in own_programs(manifest, HANDED_IN) if path in counted]
    fingerprint = Fingerprint(command_digest(manifest, counted, " ".join(own)), files)
    return replace(bot, fingerprint=fingerprint).with_manifest(manifest)


def _with_slashes(command: str, folder: Path) -> str:
    """Turn the backslashes of paths that were typed on Windows."""

    def turned(word: re.Match[str]) -> str:
        path = word[0].replace("\\", "/")
        return path if os.path.exists(folder / path) else word[0]

    return re.sub(r"[^\s\"']*\\[^\s\"']+", turned, command)


def _own_entries(manifest: Path | None, remarks: list[str]) -> Entries:
    """Read the keys that a submission may set, and remark on the others."""
    if manifest is None:
        return Entries(Place("it", 0))
    problems = Problems()
    document = read_document(manifest, problems)

    def is_own(node: Node) -> bool:
        key, text = name_key(str(node.value)), shorten(str(node.value))
        if key in _CONTESTS_KEYS:
            remarks.append(f"{manifest.name}: `{text}` is ignored, since the contest decides that")
        elif key not in (*_ITS_OWN_KEYS, "name"):
            advice = suggest(key, _ITS_OWN_KEYS)
            remarks.append(f"{manifest.name}: the unknown key `{text}` is ignored; {advice}")
        return key in _ITS_OWN_KEYS

    if isinstance(document.value, Pairs):
        own = ([pair for pair in pairs if is_own(pair[0])] for pairs in document.value)
        document = document._replace(value=Pairs(*own))
    with problems.at(document.place):
        entries: Entries = _ITS_MANIFEST.read(document, problems)
    problems.raise_if_any()
    return entries


def _with_package_lists(
    bot: Manifest, folder: Path, allowed: bool, remarks: list[str]
) -> tuple[Manifest, dict[str, list[str]]]:
    """Give the manifest that finds a submission's packages, and those by their folder."""
    requirements = {}
    for file, read, place, variable in (
        (packages.PYTHON_LIST, packages.python_requirements, packages.PYTHON_FOLDER, "PYTHONPATH"),
        (packages.NODE_LIST, packages.node_requirements, packages.NODE_FOLDER, "NODE_PATH"),
    ):
        try:
            wanted = read(folder / file)
        except UsageError:
            if allowed:
                raise
            wanted = [file]  # A list that will not be installed need not be readable.
        if wanted and not allowed:
            remarks.append(f"{file} is not installed, since this contest has no `dependencies`")
        elif wanted:
            shutil.rmtree(folder / place, ignore_errors=True)
            path = os.pathsep.join(filter(None, [bot.env.get(variable), place]))
            bot, requirements[place] = replace(bot, env=bot.env | {variable: path}), wanted
    return bot, requirements


def _kept_files(bot: Manifest, folder: Path) -> list[Path]:
    """All that is kept counts towards its version, so that no change can go unnoticed."""
    ignored = gitignore(tuple(bot.ignore))
    built = [folder / call.folder / call.words[0] for call in calls_of(bot.command) if bot.build]
    return [
        path
        for path in files_below(folder)
        if not ignored.match_file(path.relative_to(folder))
        and not (path.parent == folder and DOCUMENT.fullmatch(path.name))
        # What was built on the student's computer would look up to date.
        and not (bot.build and path.suffix == ".class")
        and not (path in built and is_binary_program(path))
    ]
