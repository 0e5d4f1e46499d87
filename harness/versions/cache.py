"""Lends a run its copies, keeps what its bots wrote there, and keeps the cache small.

A run moves a spare copy into its own folder, so no other can have it, and moves it back at the end.
The next run then copies only the files that have changed.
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
RUNS_KEPT = 5  # For each bot, of those in which it wrote something.


@contextmanager
def run_folder(cache: Path, reporter: Reporter) -> Iterator[Path]:
    """Give a folder for one run's copies. Whatever killed runs have left is cleared away first."""
    with ExitStack() as stack:
        with locked(cache / "runs", fcntl.LOCK_EX) as runs:
            for other in list(runs.iterdir()):
                with suppress(OSError), locked(other, fcntl.LOCK_EX, wait=False, make=False):
                    _clear_away(other, cache, reporter)
            folder = stack.enter_context(locked(Path(tempfile.mkdtemp(dir=runs)), fcntl.LOCK_EX))
        began = folder.stat().st_mtime
        try:
            yield folder
        finally:
            _clear_away(folder, cache, reporter)
            with suppress(OSError):
                _evict(cache, began)


def borrow(cache: Path, run: Path, name: str, folder: str) -> Copy:
    """Give a run the copy that this bot had last, or an empty one."""
    readable = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:40]
    place = run / "copies" / f"{readable}-{derive(name, folder)[:8]}"
    place.parent.mkdir(exist_ok=True)
    try:
        (cache / "spare" / place.name).rename(place)
    except OSError:
        place.mkdir()
    (place / "owner").write_bytes(os.fsencode(f"{name}\0{folder}"))
    return Copy(place)


def _clear_away(run: Path, cache: Path, reporter: Reporter) -> None:
    for place in run.glob("copies/*"):
        with suppress(OSError):
            copy = Copy(place)
            if copy.is_complete:
                _keep_written(copy, cache / "written" / place.name, reporter)
                (cache / "spare").mkdir(exist_ok=True)
                os.utime(place)
                place.rename(cache / "spare" / place.name)
    remove_tree(run)


def _keep_written(copy: Copy, shelf: Path, reporter: Reporter) -> None:
    """Move what a bot wrote out of its copy, and remove what was there for this run only."""
    written = []
    for path, stamp in copy.stamps().items():
        key, then = copy.noted.get(path, ("", ""))
        if stamp != then and "/__pycache__/" not in path:
            written.append(path)
        elif not key:
            os.unlink(copy.root + path)
    if not written:
        return
    name, folder = os.fsdecode((copy.folder / "owner").read_bytes()).split("\0")
    top = os.path.commonpath([folder, *map(os.path.dirname, written)])
    forget_unused(shelf.parent)
    shelf.mkdir(parents=True, exist_ok=True)
    kept = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=shelf))
    for path in written:
        target = kept / os.path.relpath(path, top)
        target.parent.mkdir(parents=True, exist_ok=True)
        os.rename(copy.root + path, target)
    names = listed(sorted(os.path.relpath(path, folder) for path in written), most=4)
    reporter.tell(f"What {name} wrote ({names}) is kept in {kept}")
    for old in sorted(shelf.iterdir(), key=os.path.getmtime)[:-RUNS_KEPT]:
        remove_tree(old)


def _evict(cache: Path, began: float) -> None:
    """Remove the copies and builds that were used longest ago, unless another run is going on."""
    grown = cache / "grown"  # Whoever adds to the cache leaves this mark.
    with locked(cache / "runs", fcntl.LOCK_EX) as runs:
        if any(runs.iterdir()):
            return
        grown.unlink()
        used = {
            p: p.stat().st_mtime for kind in ("spare", "builds") for p in cache.glob(f"{kind}/*")
        }
        total = 0
        for place in sorted(
            (p for p in used if used[p] < began), key=used.__getitem__, reverse=True
        ):
            copy = Copy(place)
            total += max(copy.size, 1 << 20)  # Which limits their number too.
            if total > SPARE_BYTES or not copy.is_complete:
                remove_tree(place)
