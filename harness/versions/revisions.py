"""A bot as git has it at a revision. The work tree and its index are left alone."""

import atexit
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness import limits
from harness.errors import UsageError
from harness.text import listed
from harness.versions.files import Claims, Tree
from harness.versions.snapshot import Snapshot
from harness.versions.sources import Folder

# The modes that git gives to these kinds of entry.
_LINK = "120000"
_SUBMODULE = "160000"


class Revision(NamedTuple):
    """A bot at a commit, with its submodules. Files that git ignores are taken as they are now."""

    place: Path  # Any folder of the work tree.
    revision: str
    read_bot: Callable[[Tree], Folder]  # Reads the bot from that revision's files.

    def snapshot(self, claims: Claims) -> Snapshot:
        """Freeze the bot from a temporary checkout, which lasts until this process exits.

        Raises UsageError if git lacks the revision or one of the bot's submodules, or if the bot
        cannot be read there.
        """
        top = _top_of(self.place)
        commit = _commit(top, self.revision)
        scratch = os.path.realpath(tempfile.mkdtemp(prefix="harness-"))
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)
        tree = Tree(top, f"{scratch}/files")
        missing_submodules = list(_check_out(tree, top, top, commit))
        try:
            snapshot = self.read_bot(tree).snapshot(claims)
        except UsageError as error:
            cause = "".join(f"; the submodule {path} is not at hand" for path in missing_submodules)
            message = str(error).replace(tree.checkout, "")
            raise UsageError(f"at the revision {self.revision}, {message}{cause}") from None
        folders = {Path(snapshot.path(name)) for name in snapshot.folders}
        for path in folders.intersection(missing_submodules):
            raise UsageError(
                f"git lacks the commit that the submodule {path.relative_to(top)} had at "
                f"{self.revision}; run `git submodule update --init`, and fetch in it"
            )
        uncommitted = [
            name
            for name, file in snapshot.files.items()
            if not tree.locate(Path(snapshot.path(name))).resolve().is_relative_to(scratch)
            and not file.for_build
        ]
        if not uncommitted:
            return snapshot
        remark = f"git does not hold {listed(uncommitted, most=8)}, so today's will play"
        return replace(snapshot, local=replace(snapshot.local, remarks=(remark,)))


def commits_between(place: Path, old: str, new: str) -> list[tuple[str, str]]:
    """List the hash and subject of `old`, and of each commit on the way from it to `new`.

    A merge counts as one commit. Raises UsageError if a revision is unknown, if `new` does not
    descend from `old`, or if there are too many commits.
    """
    top = _top_of(place)
    first, last = _commit(top, old), _commit(top, new)
    if _git(top, "rev-list", "--max-count=1", f"{last}..{first}"):
        raise UsageError(f"{old} is not an ancestor of {new}; write the older revision first")
    log = ("rev-list", "--no-commit-header", "--encoding=UTF-8", "--format=%H %s")
    later = _git(top, *log, "--first-parent", "--ancestry-path", "--reverse", f"{first}..{last}")
    lines = (_git(top, *log, "--max-count=1", first) + later).split("\n")[:-1]
    if len(lines) > limits.REVISIONS:
        raise UsageError(f"that range has {len(lines):,} commits; the limit is {limits.REVISIONS}")
    readable = (os.fsencode(line).decode(errors="replace").partition(" ") for line in lines)
    return [(commit, subject) for commit, _, subject in readable]


def _top_of(folder: Path) -> Path:
    return Path(_git(folder, "rev-parse", "--show-toplevel").removesuffix("\n"))


def _commit(top: Path, revision: str) -> str:
    try:
        wanted = f"{revision}^{{commit}}"
        return _git(top, "rev-parse", "--verify", "--end-of-options", wanted).strip()
    except UsageError:
        raise UsageError(f"git knows no revision {revision} in {top}") from None


def _check_out(tree: Tree, repository: Path, folder: Path, commit: str) -> Iterator[Path]:
    """Write out a commit whose work tree is `folder`, and yield the submodules that git lacks."""
    git_folder = _git(repository, "rev-parse", "--absolute-git-dir").removesuffix("\n")
    target = tree.locate(folder)
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        env = {
            "GIT_DIR": git_folder,
            "GIT_INDEX_FILE": f"{scratch}/index",
            "GIT_WORK_TREE": str(target),
        }
        _git(target, "read-tree", "--no-sparse-checkout", commit, **env)
        _git(target, "checkout-index", "--all", **env)
        entries = _git(target, "ls-files", "-z", "--stage", **env).split("\0")[:-1]
        common = _git(target, "rev-parse", "--path-format=absolute", "--git-common-dir", **env)
    for entry in entries:
        details, _, name = entry.partition("\t")
        mode, pinned, _ = details.split()
        if mode == _LINK:
            _redirect_link(tree, folder / name)
        elif mode == _SUBMODULE:
            # A submodule that has been moved or removed since is still among the modules.
            modules = Path(common.removesuffix("\n"), "modules")
            candidates = [folder / name, *(head.parent for head in modules.rglob("HEAD"))]
            holder = next((path for path in candidates if _has_commit(path, pinned)), None)
            if holder:
                yield from _check_out(tree, holder, folder / name, pinned)
            else:
                yield folder / name
    if (folder / ".git").exists():
        ignored = _git(folder, "ls-files", "-z", "-oi", "--exclude-standard", "--directory")
        for name in ignored.split("\0")[:-1]:
            _link_ignored(tree, folder / name)


def _has_commit(repository: Path, commit: str) -> bool:
    try:
        _git(repository, "cat-file", "-e", commit)
    except UsageError:
        return False
    return True


def _redirect_link(tree: Tree, path: Path) -> None:
    """Make a committed link lead into the checkout, if it leads into the work tree."""
    link = tree.locate(path)
    if link.is_symlink():
        target = Path(os.path.normpath(path.parent / link.readlink()))
        link.unlink()
        link.symlink_to(tree.locate(target))


def _link_ignored(tree: Tree, path: Path) -> None:
    """Link a path that git ignores into the checkout, unless the commit has something there."""
    link = tree.locate(path)
    if link.parent.resolve() != link.parent:
        return
    if not os.path.lexists(link):
        with suppress(NotADirectoryError, FileExistsError):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)
    elif link.is_dir() and path.is_dir():
        for entry in path.iterdir():
            _link_ignored(tree, entry)


def _git(folder: Path, *arguments: str, **variables: str) -> str:
    """Run git with these added variables, and return its output. Raises UsageError on failure."""
    # In a hook, git sets these for the repository that called it.
    inherited = os.environ.keys() - {"GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"}
    env = {name: os.environ[name] for name in inherited} | variables
    try:
        result = subprocess.run(["git", "-C", folder, *arguments], env=env, capture_output=True)
    except FileNotFoundError:
        raise UsageError("playing a revision needs git, which is not installed") from None
    if result.returncode:
        raise UsageError(f"git, in {folder}: {os.fsdecode(result.stderr).strip()}")
    return os.fsdecode(result.stdout)
