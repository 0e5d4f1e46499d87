"""Installs the packages that a submission lists, and adds them to its snapshot.

The installers run outside the sandbox, since they need the organiser's index. So they never see
the submission: they get only names and versions that have been checked here. And they are kept from
running anything, whatever a package asks for.
"""

import fcntl
import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from harness import limits
from harness.contest.programs import files_below
from harness.errors import UsageError
from harness.paths import cache_folder, first_bytes, forget_unused, locked
from harness.processes.builds import BuildError, run_build
from harness.seeds import derive
from harness.text import decode_text, shorten
from harness.versions.digests import Hasher
from harness.versions.snapshot import Snapshot

PYTHON_LIST, NODE_LIST = "requirements.txt", "package.json"
PYTHON_FOLDER, NODE_FOLDER = ".packages", "node_modules"

_AGES_AGO = 10**18  # In nanoseconds: the time of files whose own says nothing.
_FILE_NAME = re.compile(r"\.(whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma)\b", re.IGNORECASE)
_NODE_NAME = re.compile(r"(@\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_NODE_RANGE = re.compile(r"(?!\.)[\w.*^~<>=|+ -]*", re.ASCII)
# Wheels alone are not enough: one may require a source archive by its URL, which pip would build.
_PIP_THAT_STARTS_NOTHING = """
import runpy, sys
def refuse(event, _):
    if event in ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"):
        raise PermissionError("only wheels are installed, and nothing is run")
sys.addaudithook(refuse)
runpy.run_module("pip", run_name="__main__")
"""


def python_requirements(path: Path) -> list[str]:
    """Read a requirements.txt that holds only names and versions, or raise UsageError."""
    from packaging.requirements import InvalidRequirement, Requirement  # It is slow to import.

    text = decode_text(first_bytes(path, limits.CONFIG_BYTES), PYTHON_LIST)
    lines = [line for each in text.splitlines() if (line := each.partition("#")[0].strip())]
    for line in lines:
        try:
            is_from_the_index = Requirement(line).url is None
        except InvalidRequirement:
            is_from_the_index = False
        # pip takes a name such as `mine.whl` for a file.
        if not is_from_the_index or _FILE_NAME.search(line):
            raise _not_a_name(PYTHON_LIST, line)
    return _within_limit(PYTHON_LIST, lines)


def node_requirements(path: Path) -> list[str]:
    """Read the `dependencies` of a package.json, each as `name@range`, or raise UsageError."""
    try:
        wanted = json.loads(first_bytes(path, limits.CONFIG_BYTES) or b"{}").get("dependencies", {})
        entries = [(name, str(versions)) for name, versions in wanted.items()]
    except (ValueError, AttributeError, RecursionError):
        raise UsageError(f"{NODE_LIST} is not JSON with a mapping of `dependencies`") from None
    for name, versions in entries:
        is_plain = _NODE_NAME.fullmatch(name) and _NODE_RANGE.fullmatch(versions)
        if not is_plain or _FILE_NAME.search(versions):
            raise _not_a_name(NODE_LIST, f"{name}: {versions}")
    return _within_limit(NODE_LIST, [f"{name}@{versions}" for name, versions in entries])


def _not_a_name(file: str, entry: str) -> UsageError:
    return UsageError(
        f"{file} has `{shorten(entry)}`; list names and versions, not URLs, paths or options"
    )


def _within_limit(file: str, entries: list[str]) -> list[str]:
    if len(entries) > limits.PACKAGES:
        raise UsageError(f"{file} lists more than the limit of {limits.PACKAGES} packages")
    return sorted(entries)


def with_files(bot: Snapshot, folder: Path, paths: Iterable[Path]) -> Snapshot:
    """Add some of a folder's files to a submission. Its label stays the same."""
    hasher, files, contents = Hasher(folder), dict(bot.files), dict(bot.local.contents)
    for path in paths:
        file = replace(hasher.describe(path), mtime_ns=_AGES_AGO)
        files[str(path.relative_to(folder))], contents[file.digest] = file, str(path)
    if bot.label:  # Many submissions may have the same packages.
        hasher.save()
    return replace(bot, files=files, local=replace(bot.local, contents=contents))


def with_packages(bot: Snapshot) -> Snapshot:
    """Add the packages that a submission still lacks. Its version stays the same."""
    for folder, wanted in bot.requirements.items():
        install = _install_wheels if folder == PYTHON_FOLDER else _install_modules
        installed = _cached(folder, wanted, install)
        paths = files_below(installed / folder)
        if sum(path.stat().st_size for path in paths) > limits.PACKAGES_BYTES:
            raise UsageError(f"they are over the limit of {limits.PACKAGES_BYTES >> 20:,} MB")
        bot = with_files(bot, installed, paths)
    return replace(bot, requirements={})


def _cached(
    folder: str, wanted: Sequence[str], install: Callable[[Path, Sequence[str]], None]
) -> Path:
    """Install a list of packages, unless another submission has had just the same."""
    forget_unused(cache := cache_folder() / "packages")
    with locked(cache / derive(sys.version, folder, *wanted), fcntl.LOCK_EX) as place:
        os.utime(place)
        if not (place / "complete").exists():
            shutil.rmtree(place / "files", ignore_errors=True)
            (place / "files").mkdir()
            install(place / "files", wanted)
            (place / "complete").touch()
    return place / "files"


def _install_wheels(place: Path, wanted: Sequence[str]) -> None:
    pip = [sys.executable, "-P", "-c", _PIP_THAT_STARTS_NOTHING, "install", "--quiet", "--no-input"]
    pip += ["--only-binary", ":all:", "--no-compile", "--no-user", "--disable-pip-version-check"]
    _run("pip", [*pip, "--target", PYTHON_FOLDER, "--", *wanted], place)
    if next(place.glob(f"{PYTHON_FOLDER}/*.dist-info/direct_url.json"), None):
        raise UsageError("one of them requires another by its URL, and not from the index")


def _install_modules(place: Path, wanted: Sequence[str]) -> None:
    if not shutil.which("npm"):
        raise UsageError("npm is not installed")
    dependencies = dict(each.rsplit("@", 1) for each in wanted)
    (place / NODE_LIST).write_text(json.dumps({"private": True, "dependencies": dependencies}))
    # A package from git would have its `prepare` script run, even with --ignore-scripts.
    npm = ["npm", "install", "--ignore-scripts", "--git=false", "--no-bin-links", "--package-lock"]
    _run(
        "npm", [*npm, "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"], place
    )
    locked_packages = json.loads((place / "package-lock.json").read_bytes()).get("packages", {})
    for package in locked_packages.values():
        for kind in ("dependencies", "optionalDependencies", "peerDependencies"):
            ranges = (str(each) for each in package.get(kind, {}).values())
            if not all(each.startswith("npm:") or _NODE_RANGE.fullmatch(each) for each in ranges):
                raise UsageError("one of them requires another by its URL or path")


def _run(name: str, argv: Sequence[str], place: Path) -> None:
    try:
        run_build(argv, str(place), place, limits.SANDBOXED_BUILD_BYTES)
    except BuildError as error:
        # An index's address may hold the organiser's password.
        problem = re.sub(r"[a-z+]+://[^ ]+", "(an address)", str(error))
        raise UsageError(f"{name} {problem}") from None
