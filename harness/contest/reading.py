"""Turns one hand-in into a bot: unpacks it, finds its program, and freezes the files it needs."""

import os
import re
import shutil
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from harness import limits
from harness.config.document import Node, Pairs, Place, Problems
from harness.config.keys import MANIFEST
from harness.config.manifests import manifest_from_entries
from harness.config.shapes import Entries, Fields
from harness.config.yaml_reader import read_document
from harness.contest import packages
from harness.contest.downloads import HandIn
from harness.contest.file_names import is_incidental
from harness.contest.layout import entries_outside, files_below, unpack
from harness.contest.programs import Program, compiled_with, find_program
from harness.contest.recipes import recipe_for, rename_for_tools
from harness.contest.unpacking import Omission
from harness.contest.unused import unused_files
from harness.errors import UsageError, suggest
from harness.paths import first_bytes
from harness.seeds import derive
from harness.text import listed, name_key, shorten
from harness.versions.commands import (
    OWN_PYTHON,
    as_typed,
    calls_of,
    is_binary_program,
    own_programs,
)
from harness.versions.ignoring import gitignore
from harness.versions.manifest import Manifest
from harness.versions.snapshot import HANDED_IN, Fingerprint, Snapshot, command_digest

# The keys of a bot.yaml that an entrant may set, and those that the contest decides.
_ENTRANT_KEYS = ("command", "build", "env", "games", "params", "ignore")
_CONTEST_KEYS = ("version", "files", "time", "memory", "cores", "sandbox", "dir", "state")
_ENTRANT_MANIFEST = Fields(
    "a mapping with a command", {key: MANIFEST.keys[key] for key in _ENTRANT_KEYS}
)
_MOST_REMARKS = 10
_MOST_LEFT_OUT = 50


class Reading(Struct):
    """The outcome of reading one hand-in: a bot, or else a problem."""

    stamp: str = ""  # A digest of the original files' status. A cached reading must have the same.
    bot: Snapshot | None = None
    problem: str = ""
    remarks: list[str] = []
    main: str = ""  # The file that is run, or else its bot.yaml's command.
    left_out: list[str] = []
    files_digest: str = ""  # Of the contents of all the bot's files, whatever their names.
    code_digest: str = ""  # The same, but without the bot.yaml and incidental files.


def read_into(reading: Reading, hand_in: HandIn, top: Path, dependencies: bool) -> None:
    """Unpack a hand-in below `top`, and fill in the reading.

    `dependencies` says whether the contest installs packages. Raises UsageError if the hand-in
    is refused, and the reading then keeps what was learned up to that point.
    """
    unwrapped, omissions = unpack(hand_in.files, top)
    _note_omissions(reading, omissions)
    program = find_program(unwrapped)
    folder = program.folder
    manifest = _manifest_of(program, reading)
    if program.main and not hand_in.platform and list(hand_in.files) == [program.main.name]:
        reading.main = hand_in.originals[0]  # The name that a lone file had before it was renamed.
    manifest, requirements = _with_package_lists(manifest, folder, dependencies, reading.remarks)
    kept = _kept_files(manifest, folder)
    dropped = [path.relative_to(top) for path in entries_outside(folder, top)]
    dropped += [path.relative_to(folder) for path in sorted({*files_below(folder)} - {*kept})]
    _note_omissions(reading, [Omission(str(path)) for path in dropped])
    python_files = [path for path in kept if path.suffix == ".py"]
    if any(b"harness.bots" in first_bytes(path, limits.MIB) for path in python_files):
        reading.remarks.append("its code mentions harness.bots, where the house bots are")
    snapshot = _snapshot(replace(manifest, ignore=()), folder, kept)
    reading.bot = replace(snapshot, requirements=requirements)
    reading.remarks = reading.remarks[:_MOST_REMARKS]
    digests = {path: _content_digest(path) for path in kept}
    code = [path for path in kept if path != program.manifest and not is_incidental(path.name)]
    reading.files_digest = derive(*sorted(digests.values()))
    reading.code_digest = derive(*sorted(digests[path] for path in code))


def _content_digest(path: Path) -> str:
    """Digest a file, whatever its line ends."""
    return sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def _note_omissions(reading: Reading, omissions: Sequence[Omission]) -> None:
    """List what was left out, and add a remark for each rule that may surprise the author."""
    names = [*reading.left_out, *(shorten(each.path) for each in omissions)]
    if len(names) > _MOST_LEFT_OUT:
        names[_MOST_LEFT_OUT:] = ["more"]
    reading.left_out = names
    for rule in dict.fromkeys(each.rule for each in omissions if each.rule):
        paths = [shorten(each.path) for each in omissions if each.rule == rule]
        reading.remarks.append(f"{rule}, so it lacks {listed(paths, most=4)}")


def _manifest_of(program: Program, reading: Reading) -> Manifest:
    """Return the manifest from the program's bot.yaml, or its recipe, or both."""
    folder = program.folder
    entries = _entrant_entries(program.manifest, reading.remarks)
    if program.main:
        reading.main = str(program.main.relative_to(folder))
        main = rename_for_tools(program.main, folder)
        entries["command"], build = recipe_for(main, compiled_with(main, folder), folder)
        if build:
            entries.setdefault("build", build)
    elif "command" not in entries:
        raise UsageError("the `command` in its bot.yaml is empty")
    elif isinstance(entries["command"], str):
        entries["command"] = _with_slashes(entries["command"], folder)
    manifest = manifest_from_entries(entries, folder)
    if manifest.kind == "builtin" or "harness.bots" in as_typed(manifest.command):
        raise UsageError("its command is a house bot; hand in a program of your own")
    reading.main = reading.main or shorten(as_typed(manifest.command), 200)
    if re.fullmatch(r"python[0-9.]*|py", manifest.command[0]):
        return replace(manifest, command=(OWN_PYTHON, *manifest.command[1:]))
    return manifest


def _snapshot(manifest: Manifest, folder: Path, paths: Sequence[Path]) -> Snapshot:
    """Freeze these files as a bot. All of them count toward its version."""
    bot = Snapshot(manifest, HANDED_IN, Fingerprint(), whole=(".",), is_confined=True)
    bot = packages.with_files(bot, folder, paths)
    files = {name: derive("", file.digest) for name, file in bot.files.items()}
    counted = {Path(bot.path(name)) for name in files}
    programs = [path.name for path in own_programs(manifest, HANDED_IN) if path in counted]
    fingerprint = Fingerprint(command_digest(manifest, counted, " ".join(programs)), files)
    return replace(bot, fingerprint=fingerprint).with_manifest(manifest)


def _with_slashes(command: str, folder: Path) -> str:
    """Replace the backslashes in a command's Windows paths, if those paths then exist."""

    def with_slashes(word: re.Match[str]) -> str:
        path = word[0].replace("\\", "/")
        return path if os.path.exists(folder / path) else word[0]

    return re.sub(r"[^\s\"']*\\[^\s\"']+", with_slashes, command)


def _entrant_entries(manifest: Path | None, remarks: list[str]) -> Entries:
    """Read the keys that a submission may set, and remark on the others."""
    if manifest is None:
        return Entries(Place("it", 0))
    problems = Problems()
    document = read_document(manifest, problems)

    def check_key(node: Node) -> bool:
        key = name_key(str(node.value))
        text = shorten(str(node.value))
        if key in _CONTEST_KEYS:
            remarks.append(f"{manifest.name}: `{text}` is ignored, since the contest decides that")
        elif key not in (*_ENTRANT_KEYS, "name"):
            advice = suggest(key, _ENTRANT_KEYS)
            remarks.append(f"{manifest.name}: the unknown key `{text}` is ignored; {advice}")
        return key in _ENTRANT_KEYS

    if isinstance(document.value, Pairs):
        allowed = ([pair for pair in pairs if check_key(pair[0])] for pairs in document.value)
        document = document._replace(value=Pairs(*allowed))
    with problems.at(document.place):
        entries: Entries = _ENTRANT_MANIFEST.read(document, problems)
    problems.raise_if_any()
    return entries


def _with_package_lists(
    manifest: Manifest, folder: Path, allowed: bool, remarks: list[str]
) -> tuple[Manifest, dict[str, list[str]]]:
    """Return the manifest with its packages on the search path, and the packages by folder.

    If packages are not `allowed`, there are none, and a list of them only gets a remark.
    """
    requirements = {}
    for file, read, packages_folder, variable in (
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
            shutil.rmtree(folder / packages_folder, ignore_errors=True)
            search_path = os.pathsep.join(
                filter(None, [manifest.env.get(variable), packages_folder])
            )
            manifest = replace(manifest, env=manifest.env | {variable: search_path})
            requirements[packages_folder] = wanted
    return manifest, requirements


def _kept_files(manifest: Manifest, folder: Path) -> list[Path]:
    """List the files that make up the bot. A change to any of them makes a new version."""
    ignored = gitignore(tuple(manifest.ignore))
    unused = unused_files(folder)
    paths = [
        path
        for path in files_below(folder)
        if not (path in unused or ignored.match_file(path.relative_to(folder)))
    ]
    if not manifest.build:
        return paths
    # What was built on the student's computer would look up to date to the build.
    started = [folder / call.folder / call.words[0] for call in calls_of(manifest.command)]
    return [
        path
        for path in paths
        if not (path.suffix == ".class" or (path in started and is_binary_program(path)))
    ]
