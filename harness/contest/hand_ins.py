"""Reads hand-ins as bots.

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
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

import harness
from harness import limits
from harness.config.document import Node, Pairs, Place, Problems, read_document
from harness.config.keys import MANIFEST
from harness.config.manifests import manifest_from_entries
from harness.config.settings import Config
from harness.config.shapes import Entries, Fields
from harness.contest import packages
from harness.contest.downloads import HandIn
from harness.contest.entrants import Roll
from harness.contest.file_names import is_clutter, is_incidental, readable_name
from harness.contest.layout import files_below, outside, unpack, unused_files
from harness.contest.programs import Program, find_program, parts_of
from harness.contest.recipes import recipe_for, rename_for_tools
from harness.contest.unpacking import Omission
from harness.errors import UsageError, suggest
from harness.paths import cache_folder, first_bytes, forget_unused, locked
from harness.seeds import derive
from harness.storage.rows import NOTHING_HANDED_IN, Problem, Submission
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
_MOST_LEFT_OUT = 50


class _Reading(Struct):
    """What a hand-in came to. It is kept in the cache while the original has the same `state`."""

    state: str
    bot: Snapshot | None = None
    problem: str = ""
    remarks: list[str] = []
    main: str = ""  # The file that is run, or else its bot.yaml's command.
    left_out: list[str] = []
    digest: str = ""  # Of its files' contents, whatever their names.


class HandedIn(NamedTuple):
    """The source of one submission, with any packages that it lists."""

    name: str
    hand_ins: Sequence[HandIn]
    dependencies: bool
    report: Callable[[Submission], None] = lambda _: None  # Is told how it was read.

    def snapshot(self, claims: Claims) -> Snapshot:
        with _cache_for(next(iter(self.hand_ins[0].files.values())).absolute()) as cache:
            submission, reading = _read_one(self.name, self.hand_ins, cache, self.dependencies)
        self.report(submission)
        if not reading.bot:
            raise UsageError(str(submission.problem))
        return packages.with_packages(reading.bot)


def read_hand_ins(roll: Roll, config: Config) -> tuple[dict[str, Snapshot], list[Submission]]:
    """Freeze the hand-ins that can be read, by bot, and give a line for every contestant."""
    given = config.submissions
    if not (given and given.folder):
        return {}, []
    bots, submissions, by_digest = {}, [], defaultdict(list)
    with _cache_for(given.folder) as cache:
        places = {_place(h, cache) for each in roll.contestants.values() for h in each.hand_ins}
        for withdrawn in {*cache.iterdir()} - places:
            shutil.rmtree(withdrawn, ignore_errors=True)
        for name, contestant in roll.contestants.items():
            submission, reading = _read_one(name, contestant.hand_ins, cache, given.dependencies)
            submission.people = len(contestant.people)
            submissions.append(submission)
            if reading.bot:
                bots[name] = reading.bot
                by_digest[reading.digest].append(submission)
    for first, *others in by_digest.values():
        for submission in others:
            submission.same_as = first.bot
    return bots, submissions


@contextmanager
def _cache_for(original: Path) -> Iterator[Path]:
    forget_unused(cache_folder() / "hand-ins")
    with locked(cache_folder() / "hand-ins" / derive(str(original)), fcntl.LOCK_EX) as cache:
        os.utime(cache)
        yield cache


def _place(hand_in: HandIn, cache: Path) -> Path:
    return cache / derive(*map(str, hand_in.files.values()))


def _read_one(
    name: str, hand_ins: Sequence[HandIn], cache: Path, dependencies: bool
) -> tuple[Submission, _Reading]:
    """Read a contestant's latest hand-in. If their order is not known, they must be alike."""
    if not hand_ins:
        return Submission(name, problem=NOTHING_HANDED_IN), _Reading("")
    rivals = [each for each in hand_ins if not all(map(is_incidental, each.files))] or hand_ins
    if len({each.platform for each in rivals}) == 1 and rivals[0].order is not None:
        rivals = [max(rivals, key=lambda each: each.order or 0)]
    readings = [(each, _cached(each, _place(each, cache), dependencies)) for each in rivals]
    hand_in, reading = readings[0]
    if len({each.digest for _, each in readings}) > 1:
        names = listed([file for each in rivals for file in each.originals], most=4)
        reading = _Reading("", problem=f"{names} are one entrant's, and differ; remove all but one")
    others = [file for each in hand_ins if each is not hand_in for file in each.originals]
    submission = Submission(
        name,
        remarks=reading.remarks,
        handed_in=hand_in.originals,
        is_late=hand_in.is_late,
        main=reading.main,
        left_out=[*others, *hand_in.replaced, *reading.left_out],
    )
    if reading.bot:
        submission.version = reading.bot.label
    else:
        submission.problem = Problem(_UNREADABLE, *reading.problem.split("\n", 1))
    return submission, reading


def _cached(hand_in: HandIn, place: Path, dependencies: bool) -> _Reading:
    statuses = [each for path in hand_in.files.values() for each in _statuses(path)]
    facts = [(name, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in statuses]
    fields = (*Snapshot.__struct_fields__, *_Reading.__struct_fields__)
    state = derive(harness.__version__, *fields, str(place), dependencies, ascii(facts))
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
        _read(hand_in, files, reading, dependencies)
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


def _read(hand_in: HandIn, top: Path, reading: _Reading, dependencies: bool) -> None:
    """Unpack a hand-in below `top`, and fill the reading in. Raises UsageError."""
    unwrapped, omissions = unpack(hand_in.files, top)
    _note_omissions(reading, omissions)
    program = find_program(unwrapped)
    folder = program.folder
    bot = _manifest_of(program, reading)
    if program.main and not hand_in.platform and list(hand_in.files) == [program.main.name]:
        reading.main = hand_in.originals[0]
    bot, requirements = _with_package_lists(bot, folder, dependencies, reading.remarks)
    paths = _kept_files(bot, folder)
    dropped = [str(path.relative_to(top)) for path in outside(folder, top)]
    dropped += [str(path.relative_to(folder)) for path in sorted({*files_below(folder)} - {*paths})]
    _note_omissions(reading, list(map(Omission, dropped)))
    if any(b"harness.bots" in first_bytes(p, limits.MIB) for p in paths if p.suffix == ".py"):
        reading.remarks.append("its code mentions harness.bots, where the house bots are")
    snapshot = _snapshot(replace(bot, ignore=()), folder, paths)
    reading.bot = replace(snapshot, requirements=requirements)
    reading.remarks = reading.remarks[:_MOST_REMARKS]
    code = [path for path in paths if path != program.manifest and not is_incidental(path.name)]
    contents = (path.read_bytes().replace(b"\r\n", b"\n") for path in code)
    reading.digest = derive(*sorted(sha256(data).hexdigest() for data in contents))


def _note_omissions(reading: _Reading, omissions: Sequence[Omission]) -> None:
    names = [*reading.left_out, *(shorten(each.path) for each in omissions)]
    if len(names) > _MOST_LEFT_OUT:
        names[_MOST_LEFT_OUT:] = ["more"]
    reading.left_out = names
    for rule in dict.fromkeys(each.rule for each in omissions if each.rule):
        paths = [shorten(each.path) for each in omissions if each.rule == rule]
        reading.remarks.append(f"{rule}, so it lacks {listed(paths, most=4)}")


def _manifest_of(program: Program, reading: _Reading) -> Manifest:
    folder, entries = program.folder, _own_entries(program.manifest, reading.remarks)
    if program.main:
        reading.main = str(program.main.relative_to(folder))
        main = rename_for_tools(program.main, folder)
        entries["command"], build = recipe_for(main, parts_of(main, folder), folder)
        if build:
            entries.setdefault("build", build)
    elif "command" not in entries:
        raise UsageError("the `command` in its bot.yaml is empty")
    elif isinstance(entries["command"], str):
        entries["command"] = _with_slashes(entries["command"], folder)
    bot = manifest_from_entries(entries, folder)
    if bot.kind == "builtin" or "harness.bots" in as_typed(bot.command):
        raise UsageError("its command is a house bot; hand in a program of your own")
    reading.main = reading.main or shorten(as_typed(bot.command), 200)
    if re.fullmatch(r"python[0-9.]*|py", bot.command[0]):
        return replace(bot, command=(OWN_PYTHON, *bot.command[1:]))
    return bot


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
    ignored, unused = gitignore(tuple(bot.ignore)), unused_files(folder)
    built = [folder / call.folder / call.words[0] for call in calls_of(bot.command) if bot.build]
    return [
        path
        for path in files_below(folder)
        if not (path in unused or ignored.match_file(path.relative_to(folder)))
        # What was built on the student's computer would look up to date.
        and not (bot.build and path.suffix == ".class")
        and not (path in built and is_binary_program(path))
    ]
