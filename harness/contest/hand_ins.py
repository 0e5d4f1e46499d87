"""Picks the hand-in that each contestant plays, and reads it through a cache.

Each hand-in is unpacked into the cache and frozen at once. From then on only its snapshot is used,
as with a stored version. The original files are never changed.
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
from pathlib import Path
from typing import NamedTuple

import msgspec

import harness
from harness.config.settings import Config
from harness.contest.downloads import HandIn
from harness.contest.entrants import Roll
from harness.contest.file_names import is_clutter, is_incidental, readable_name
from harness.contest.layout import files_below
from harness.contest.packages import with_packages
from harness.contest.reading import Reading, read_into
from harness.errors import UsageError
from harness.paths import cache_folder, forget_unused, locked
from harness.seeds import derive
from harness.storage.contest_rows import NOTHING_HANDED_IN, Problem, Submission
from harness.text import listed
from harness.versions.digests import is_settled
from harness.versions.files import Claims
from harness.versions.snapshot import Snapshot


class SubmissionSource(NamedTuple):
    """The source of one submission's snapshot, for playing it outside its contest."""

    name: str
    hand_ins: Sequence[HandIn]
    dependencies: bool  # Whether the packages that it lists are installed.
    report: Callable[[Submission], None] = lambda _: None  # Is told how the hand-in was read.

    def snapshot(self, claims: Claims) -> Snapshot:
        """Read the hand-in, and add its packages. Raises UsageError if either step fails."""
        first_file = next(iter(self.hand_ins[0].files.values()))
        with _locked_cache(first_file.absolute()) as cache:
            submission, reading = _read_latest(self.name, self.hand_ins, cache, self.dependencies)
        self.report(submission)
        if not reading.bot:
            raise UsageError(str(submission.problem))
        return with_packages(reading.bot)


def read_hand_ins(roll: Roll, config: Config) -> tuple[dict[str, Snapshot], list[Submission]]:
    """Return the bots that could be read, by name, and a `Submission` for every contestant.

    A hand-in that cannot be read raises nothing; its submission has the problem. No packages are
    installed yet.
    """
    settings = config.submissions
    if not (settings and settings.folder):
        return {}, []
    bots = {}
    submissions = []
    by_code = defaultdict(list)
    with _locked_cache(settings.folder) as cache:
        _remove_withdrawn(roll, cache)
        for name, contestant in roll.contestants.items():
            submission, reading = _read_latest(
                name, contestant.hand_ins, cache, settings.dependencies
            )
            submission.people = len(contestant.people)
            submissions.append(submission)
            if reading.bot:
                bots[name] = reading.bot
                by_code[reading.code_digest].append(submission)
    for first, *others in by_code.values():
        for submission in others:
            submission.same_as = first.bot
    return bots, submissions


@contextmanager
def _locked_cache(original: Path) -> Iterator[Path]:
    """Lock the folder in which the hand-ins from one path are unpacked."""
    forget_unused(cache_folder() / "hand-ins")
    with locked(cache_folder() / "hand-ins" / derive(str(original)), fcntl.LOCK_EX) as cache:
        os.utime(cache)
        yield cache


def _cache_entry(hand_in: HandIn, cache: Path) -> Path:
    return cache / derive(*map(str, hand_in.files.values()))


def _remove_withdrawn(roll: Roll, cache: Path) -> None:
    withdrawn = set(cache.iterdir())
    for contestant in roll.contestants.values():
        withdrawn -= {_cache_entry(hand_in, cache) for hand_in in contestant.hand_ins}
    for entry in withdrawn:
        shutil.rmtree(entry, ignore_errors=True)


def _read_latest(
    name: str, hand_ins: Sequence[HandIn], cache: Path, dependencies: bool
) -> tuple[Submission, Reading]:
    """Read a contestant's latest hand-in. If their order is not known, they must be alike."""
    if not hand_ins:
        return Submission(name, problem=NOTHING_HANDED_IN), Reading()
    candidates = _may_be_latest(hand_ins)
    readings = [_read_cached(each, _cache_entry(each, cache), dependencies) for each in candidates]
    hand_in = candidates[0]
    reading = readings[0]
    if len({each.files_digest for each in readings}) > 1:
        names = listed([file for each in candidates for file in each.originals], most=4)
        reading = Reading(problem=f"{names} are one entrant's, and differ; remove all but one")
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
        cause, _, details = reading.problem.partition("\n")
        submission.problem = Problem("it could not be read", cause, details)
    return submission, reading


def _may_be_latest(hand_ins: Sequence[HandIn]) -> Sequence[HandIn]:
    """Return the latest of a contestant's hand-ins, or all of them if the platform does not tell.

    One that has only documents, such as a teammate's report, is passed over.
    """
    if len(hand_ins) == 1:
        return hand_ins
    programs = [each for each in hand_ins if not _has_only_documents(each)]
    candidates = programs or hand_ins
    if len({each.platform for each in candidates}) == 1 and candidates[0].order is not None:
        return [max(candidates, key=lambda each: each.order or 0)]
    return candidates


def _has_only_documents(hand_in: HandIn) -> bool:
    names = list(hand_in.files)
    if names == [""]:
        names = [path.name for path in files_below(hand_in.files[""]) if not is_clutter(path.name)]
    return bool(names) and all(map(is_incidental, names))


def _read_cached(hand_in: HandIn, entry: Path, dependencies: bool) -> Reading:
    """Read a hand-in into its `entry` of the cache, unless that holds a reading of these files."""
    statuses = [each for path in hand_in.files.values() for each in _statuses(path)]
    facts = [(name, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in statuses]
    fields = (*Snapshot.__struct_fields__, *Reading.__struct_fields__)
    stamp = derive(harness.__version__, *fields, str(entry), dependencies, ascii(facts))
    # A file that has only just changed could change again, and keep the same status.
    can_cache = is_settled(max((status.st_ctime_ns for _, status in statuses), default=0))
    cached = _load_reading(entry)
    if cached and cached.stamp == stamp:
        return cached
    shutil.rmtree(entry, ignore_errors=True)
    files = entry / "files"
    files.mkdir(parents=True)
    reading = Reading(stamp)
    try:
        read_into(reading, hand_in, files, dependencies)
    except (UsageError, ValueError, RecursionError) as error:
        reading.problem = re.sub(r"^[\d,]+ problems:\n", "", str(error).replace(f"{files}/", ""))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        where = f"{readable_name(Path(error.filename).name)}: " if error.filename else ""
        reading.problem = f"{where}{error.strerror or error}"
        can_cache = False
    if not reading.bot:
        shutil.rmtree(files, ignore_errors=True)
    if can_cache:
        (entry / "reading.json").write_text(json.dumps(msgspec.to_builtins(reading)))
    return reading


def _load_reading(entry: Path) -> Reading | None:
    """Load a cached reading. Returns None if there is none, or any of its files is gone."""
    with suppress(OSError, ValueError):
        reading = msgspec.convert(json.loads((entry / "reading.json").read_bytes()), Reading)
        files = reading.bot.local.contents.values() if reading.bot else ()
        if all(map(os.path.exists, files)):
            return reading
    return None


def _statuses(source: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the status of a file, or of a folder and everything in it, each with its path."""
    with suppress(OSError, RecursionError):
        yield "", source.stat()
        for folder, folders, files in os.walk(source):
            folders[:] = sorted(name for name in folders if not is_clutter(name))
            for name in sorted(folders + files):
                path = os.path.join(folder, name)
                yield path, os.lstat(path)
