"""Lends a run its copies, keeps the files that its bots wrote, and keeps the cache small.

A run moves a spare copy into its own folder, so that no other run can use it, and moves it back at
the end. The next run then copies only the files that have changed.
"""

import fcntl
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from harness.paths import forget_unused, locked, remove_tree
from harness.reporter import Reporter
from harness.seeds import derive
from harness.text import listed
from harness.versions.copies import Copy

SPARE_BYTES = 4 << 30  # The cache keeps this much of the copies and builds that a run did not use.
RUNS_KEPT = 5  # The files that a bot wrote are kept for this many of its runs.


@contextmanager
def run_folder(cache: Path, reporter: Reporter) -> Iterator[Path]:
    """Yield a locked folder for one run's copies, and return them to the cache afterwards.

    The folders that killed runs have left are cleaned up first.
    """
    with ExitStack() as stack:
        with locked(cache / "runs", fcntl.LOCK_EX) as runs:
            for other in list(runs.iterdir()):
                with suppress(OSError), locked(other, fcntl.LOCK_EX, wait=False, make=False):
                    _clean_up_run(other, cache, reporter)
            folder = stack.enter_context(locked(Path(tempfile.mkdtemp(dir=runs)), fcntl.LOCK_EX))
        began = folder.stat().st_mtime
        try:
            yield folder
        finally:
            _clean_up_run(folder, cache, reporter)
            with suppress(OSError):
                _evict(cache, began)


def borrow(cache: Path, run: Path, name: str, folder: str) -> Copy:
    """Move a bot's last copy into the folder `run`, or make an empty copy there.

    `name` and `folder` are the bot's, and together they identify its copy.
    """
    readable = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:40]
    place = run / "copies" / f"{readable}-{derive(name, folder)[:8]}"
    place.parent.mkdir(exist_ok=True)
    try:
        (cache / "spare" / place.name).rename(place)
    except OSError:
        place.mkdir()
    (place / "owner").write_bytes(os.fsencode(f"{name}\0{folder}"))
    return Copy(place)


def _clean_up_run(run: Path, cache: Path, reporter: Reporter) -> None:
    """Move a run's complete copies back among the spare ones, and delete its folder."""
    for place in run.glob("copies/*"):
        with suppress(OSError):
            copy = Copy(place)
            if copy.is_complete:
                _keep_written(copy, cache / "written" / place.name, reporter)
                (cache / "spare").mkdir(exist_ok=True)
                os.utime(place)
                place.rename(cache / "spare" / place.name)
    remove_tree(run)


def _keep_written(copy: Copy, archive: Path, reporter: Reporter) -> None:
    """Move the files that a bot wrote to `archive`, and delete those that last for one run."""
    written = []
    for path, stamp in copy.stamps().items():
        note = copy.notes.get(path)
        is_written = note is None or note.stamp != stamp
        if is_written and "/__pycache__/" not in path:
            written.append(path)
        elif note is None or not note.key:
            os.unlink(copy.root + path)
    if not written:
        return
    name, folder = os.fsdecode((copy.folder / "owner").read_bytes()).split("\0")
    top = os.path.commonpath([folder, *map(os.path.dirname, written)])
    forget_unused(archive.parent)
    archive.mkdir(parents=True, exist_ok=True)
    kept = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=archive))
    for path in written:
        target = kept / os.path.relpath(path, top)
        target.parent.mkdir(parents=True, exist_ok=True)
        os.rename(copy.root + path, target)
    names = listed(sorted(os.path.relpath(path, folder) for path in written), most=4)
    reporter.tell(f"What {name} wrote ({names}) is kept in {kept}")
    for old in sorted(archive.iterdir(), key=os.path.getmtime)[:-RUNS_KEPT]:
        remove_tree(old)


def _evict(cache: Path, began: float) -> None:
    """Remove the least recently used copies and builds, unless another run is going on.

    Those used since the time `began` stay. Raises OSError if the cache has not grown.
    """
    with locked(cache / "runs", fcntl.LOCK_EX) as runs:
        if any(runs.iterdir()):
            return
        (cache / "grown").unlink()  # A run that adds to the cache leaves this mark.
        folders = [*cache.glob("spare/*"), *cache.glob("builds/*")]
        unused = [folder for folder in folders if os.path.getmtime(folder) < began]
        total = 0
        for folder in sorted(unused, key=os.path.getmtime, reverse=True):
            copy = Copy(folder)
            total += max(copy.size, 1 << 20)  # The minimum size limits the number of copies too.
            if total > SPARE_BYTES or not copy.is_complete:
                remove_tree(folder)
