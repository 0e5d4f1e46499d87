"""Checks a folder out of git at a revision, leaving the work tree and its index alone."""

import atexit
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness.errors import UsageError

_checked_out: dict[str, Path] = {}  # By checkout: the work tree's folder that it came from.


def check_out(folder: Path, revision: str, whole: bool) -> str:
    """Write a folder's files, or with `whole` its subfolders too, as they were at a revision.

    They get their usual absolute paths below the temporary folder that is returned.
    """
    top = _git(folder, "rev-parse", "--show-toplevel").removesuffix("\n")
    try:
        commit = _git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except UsageError:
        raise UsageError(f"git knows no revision {revision} in {top}") from None
    scratch = os.path.realpath(tempfile.mkdtemp(prefix="harness-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    checkout, index = f"{scratch}/files", f"{scratch}/index"
    _git(folder, "read-tree", "--no-sparse-checkout", commit.strip(), index=index)
    names = _git(folder, "ls-files", "-z", "--full-name", "." if whole else ":(glob)*", index=index)
    prefix = f"--prefix={checkout}{top}/"
    _git(Path(top), "checkout-index", "-z", "--stdin", prefix, index=index, stdin=names)
    _checked_out[checkout] = folder
    return checkout


def known_to_git(checkout: str) -> set[Path]:
    """The files in a checkout's work tree that git tracks, or would track if they were added."""
    folder = _checked_out[checkout]
    names = _git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return {folder / name for name in names.split("\0")}


def _git(folder: Path, *arguments: str, index: str | None = None, stdin: str = "") -> str:
    # In a hook, git sets these for the repository that called it.
    env = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_INDEX_FILE")}
    try:
        result = subprocess.run(
            ["git", "-C", folder, *arguments],
            input=os.fsencode(stdin),
            env=env | ({"GIT_INDEX_FILE": index} if index else {}),
            capture_output=True,
        )
    except FileNotFoundError:
        raise UsageError("playing a revision needs git, which is not installed") from None
    if result.returncode:
        raise UsageError(f"git, in {folder}: {os.fsdecode(result.stderr).strip()}")
    return os.fsdecode(result.stdout)
