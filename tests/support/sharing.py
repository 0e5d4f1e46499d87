"""Set-up that is done once for a whole run, although each xdist worker has its own fixtures."""

import fcntl
import os
import shutil


def made_once(tmp_path_factory, name, fill):
    """Give a folder that `fill(folder)` has filled. Tests must only read it."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root
    folder, done = root / name, root / f"{name}.done"
    with (root / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)  # Another worker may have failed halfway.
            folder.mkdir()
            fill(folder)
            done.touch()
    return folder
