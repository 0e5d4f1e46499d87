"""Turns frozen bots into programs that can be started: here, in the sandbox or on a cluster.

A snapshot is written out and built once, as a copy in the cache. A run hard-links the copies into
trees of its own, and plays from those. A copy or a tree has each file at its usual absolute path
below one root, so that relative paths still hold. `trees.py` ties them to their surroundings.
"""

import fcntl
import json
import logging
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec.structs import replace

import harness
from harness.errors import UsageError
from harness.paths import cache_folder, locked
from harness.processes.bot_process import Program
from harness.processes.keeper import run_build
from harness.processes.sandbox import Sandbox
from harness.reporter import Reporter
from harness.roster import trees
from harness.roster.commands import (
    SHELL,
    as_typed,
    is_binary_program,
    is_interpreter,
    is_script,
    launch_argv,
    tools_of,
)
from harness.roster.files import absolute, named_files
from harness.roster.snapshot import FileStore, Roster, about, copy_content
from harness.roster.spec import IN_COPY, BotSpec, rooted
from harness.roster.startable import check_startable, namesakes
from harness.roster.trees import Inventory, Tree
from harness.seeds import derive

_log = logging.getLogger(__name__)
_SPARE_BYTES = 4 << 30  # The cache keeps this much of the copies that a run did not use.
IsHidden = Callable[[Path], bool]


class Workspace:
    """A context in which frozen bots can play. Entering it gives their programs.

    A cluster's worker has no `roster`, since the bots' own folders are not at hand there.
    """

    def __init__(
        self,
        bots: Sequence[BotSpec],
        sandbox: bool,
        reporter: Reporter,
        roster: Roster | None = None,
        cache: Path | None = None,
    ) -> None:
        self._bots, self._reporter, self._roster = bots, reporter, roster
        self._cache = cache or cache_folder()
        hidden = {self._cache, *(roster.claims.hidden() if roster and sandbox else ())}
        self._sandbox = Sandbox(hidden) if sandbox else None
        self._has_copied = any(bot.is_handed_in for bot in bots)  # When they were admitted.

    def __enter__(self) -> list[Program]:
        with ExitStack() as stack:
            stack.callback(self._evict_copies)
            stack.enter_context(locked(self._cache / "copies", fcntl.LOCK_SH))
            with locked(self._cache / "runs", fcntl.LOCK_EX) as runs:
                for left_by_a_killed_run in list(runs.iterdir()):
                    with suppress(OSError), locked(left_by_a_killed_run, fcntl.LOCK_EX, wait=False):
                        self._clear_away(left_by_a_killed_run)
                self._folder = stack.enter_context(
                    locked(Path(tempfile.mkdtemp(dir=runs)), fcntl.LOCK_EX)
                )
            stack.callback(self._clear_away, self._folder)
            programs = self._programs()
            self._stack = stack.pop_all()
        return programs

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _programs(self) -> list[Program]:
        bots, problems, programs = self._bots, list[str](), []
        if any(bot.build for bot in bots):
            # Files that are read from a bot's folder could change during another bot's build.
            staging = FileStore(self._folder / "staged")
            bots = [
                bot if self._cached(bot) or not self._is_live(bot) else staging.add(bot)
                for bot in bots
            ]
        (sdk := self._folder / "sdk").mkdir()
        (sdk / "harness").symlink_to(harness.__path__[0])
        shared: dict[Tree, list[BotSpec]] = {}
        for done, bot in enumerate(bots):
            self._reporter.preparing(done, len(bots))
            with about(bot, problems):
                if self._is_live(bot):
                    check_startable(_located(bot, ""), built=False)
                needs_copy = bot.snapshot.files or bot.build or bot.is_past
                inventory = self._built(bot) if needs_copy else {}
                can_share = self._roster and not (bot.is_past or self._sandbox)
                tree = next((each for each in shared if can_share and each.fits(inventory)), None)
                tree = tree or Tree(self._folder / str(done))
                tree.add(self._copy(bot) / "files", inventory)
                if can_share:
                    shared.setdefault(tree, []).append(bot)
                else:
                    self._surround_past_version(bot, tree.root)
                    programs.append(self._program(bot, tree.root))
        for tree, sharers in shared.items():
            assert self._roster
            homes = {home for bot in sharers for home in self._roster.claims.homes[bot.name]}
            tree.open_up(self._roster.frozen_at, sorted(homes))
            for bot in sharers:
                with about(bot, problems):
                    programs.append(self._program(bot, tree.root))
        if problems:
            raise UsageError("\n".join(problems))
        return programs

    def is_built(self, bot: BotSpec) -> bool:
        """Whether the bot could play without a build being run."""
        return not bot.build or bool(self._cached(bot))

    def _is_live(self, bot: BotSpec) -> bool:
        return bool(self._roster and not bot.is_past)

    def _copy(self, bot: BotSpec) -> Path:
        files = [(name, f.digest, f.executable, f.link) for name, f in bot.snapshot.files.items()]
        build = bot.build and (bot.build, bot.env, bool(self._sandbox))
        return self._cache / "copies" / derive(bot.folder, ascii(sorted(files)), ascii(build))

    def _cached(self, bot: BotSpec) -> Inventory | None:
        """What the bot's copy holds, unless it has none or a bot has since written to it.

        Whoever removes or rebuilds the program in the bot's own folder wants it built again.
        """
        with suppress(OSError, ValueError):
            copy, programs = self._copy(bot), self._own_programs(bot)
            states = trees.states_of(programs)
            if programs and json.loads((copy / "programs").read_bytes()) != states:
                return None
            inventory: Inventory = json.loads((copy / "inventory").read_bytes())
            if inventory == trees.inventory_of(copy / "files", among=inventory):
                return inventory
        return None

    def _own_programs(self, bot: BotSpec) -> list[Path]:
        """The programs that the bot's build leaves in its own folder too."""
        if not self._roster or bot.is_past or self._sandbox:
            return []
        return self._roster.files[bot.name].built_programs

    def _built(self, bot: BotSpec) -> Inventory:
        with locked(self._copy(bot), fcntl.LOCK_EX) as copy:
            os.utime(copy)
            if inventory := self._cached(bot):
                return inventory
            _log.debug("copying %s into %s", bot.name, copy)
            self._has_copied = True
            if bot.build:
                self._reporter.tell(f"Building {bot.name}")
            *attempts, last = self._ways_to_build(bot)
            for is_hidden in attempts:
                with suppress(UsageError):
                    return self._make_copy(bot, copy, is_hidden)
            return self._make_copy(bot, copy, last)

    def _ways_to_build(self, bot: BotSpec) -> list[IsHidden | None]:
        """What to keep from a build, in the order to try. With None, it sees earlier outputs."""
        if not (self._roster and bot.build):
            return [lambda _: False]
        is_output = self._roster.files[bot.name].is_output
        ways: list[IsHidden | None] = [is_output]
        folders = [p for p in Path(bot.folder).glob("*") if p.is_dir() and not self._sandbox]
        # Python refuses to make a virtual environment where there is a link to one.
        if environments := [folder for folder in folders if os.path.exists(folder / "pyvenv.cfg")]:
            ways.append(lambda path: path in environments or is_output(path))
        # A build may go on from what is in its output folder, as `cmake --build` does.
        words = as_typed(bot.build).replace("/", " ").split()
        if not bot.is_past and any(is_output(each) and each.name in words for each in folders):
            ways.append(None)
        return ways

    def _make_copy(self, bot: BotSpec, copy: Path, is_hidden: IsHidden | None) -> Inventory:
        (copy / "inventory").unlink(missing_ok=True)
        shutil.rmtree(root := copy / "files", ignore_errors=True)
        os.makedirs(f"{root}{bot.folder}", exist_ok=True)
        for name, file in bot.snapshot.files.items():
            path = Path(f"{root}{absolute(bot, name)}")
            path.parent.mkdir(parents=True, exist_ok=True)
            if file.link:
                path.symlink_to(file.link)
                continue
            copy_content(bot.snapshot.sources[file.digest], path, file.digest)
            path.chmod(0o755 if file.executable else 0o644)
            os.utime(path, ns=(file.mtime_ns, file.mtime_ns))
        mounted, can_keep = self._build(bot, root, is_hidden) if bot.build else ([], True)
        inventory = trees.inventory_of(root, without=mounted)
        if can_keep and is_hidden:
            (copy / "programs").write_text(json.dumps(trees.states_of(self._own_programs(bot))))
            (copy / "inventory").write_text(json.dumps(inventory))
        return inventory

    def _build(
        self, bot: BotSpec, root: Path, is_hidden: IsHidden | None
    ) -> tuple[list[Path], bool]:
        """Run the build in a copy. Returns what was mounted there, and whether it may be kept."""
        self._link(bot, root, is_hidden)
        here, shown = _located(bot, str(root)), self._surroundings(bot, root)
        _check(here, root, shown, built=False)
        argv: Sequence[str] = ("/usr/bin/env", *map("=".join, bot.env.items()), *here.build)
        if self._sandbox:
            argv, shown = self._confined(bot, root, shown, bot.build, writable=True)
        try:
            if problem := run_build(argv, here.folder):
                raise UsageError(f"the build `{as_typed(_located(bot, '').build)}` {problem}")
        finally:
            if self._is_live(bot) and not self._sandbox:
                trees.hand_back_build(root, bot.folder, self._own_programs(bot))
        # A program that was built through a link, outside the copy, may be built there again.
        programs = (
            [] if self._sandbox else named_files(replace(here, build=(), self_described=False))
        )
        return shown, not [path for path in programs if trees.bring_in(root, path)]

    def _link(self, bot: BotSpec, root: Path, is_hidden: IsHidden | None = None) -> None:
        """Link a copy or a tree that is this bot's alone to its surroundings."""
        if self._roster and not self._sandbox:
            later = self._roster.later_files(bot.name)
            trees.link_surroundings(root, lambda p: p in later or bool(is_hidden and is_hidden(p)))

    def _surround_past_version(self, bot: BotSpec, root: Path) -> None:
        """Link an earlier version's tree so that it does not write over the present one's state."""
        if self._roster and not self._sandbox:
            homes, later = self._roster.claims.homes[bot.name], self._roster.later_files(bot.name)
            for home in homes:
                trees.mirror_folders(root, home, without=later)
            self._link(bot, root)
            for home in homes:
                trees.shield(root, home)

    def _warnings(self, bot: BotSpec, here: BotSpec) -> Iterator[str]:
        """Say where the program that plays may not be the one that was meant."""
        yield from namesakes(here)
        if not self._roster or bot.build:
            return
        for path in filter(is_binary_program, self._roster.files[bot.name].named):
            if (
                bot.checkout
                and path.is_relative_to(bot.folder)
                and not os.path.lexists(f"{bot.checkout}{path}")
            ):
                yield f"{path.name} is not in git, so today's plays; give the bot a `build`"
            elif self._is_live(bot) and path.stat().st_ctime_ns > self._roster.frozen_at:
                yield (
                    f"{path.name} was rebuilt after this bot was frozen, so the earlier one plays. "
                    "If another bot's `build` makes it, give this one the same"
                )

    def _surroundings(self, bot: BotSpec, root: Path) -> list[Path]:
        if not (self._sandbox and self._roster):
            return []
        later = self._roster.later_files(bot.name)
        around = self._sandbox.surroundings(root, self._roster.claims.homes[bot.name])
        return [
            p for p in around if p not in later and not self._roster.files[bot.name].is_output(p)
        ]

    def _program(self, bot: BotSpec, root: Path) -> Program:
        here, shown = _located(bot, str(root)), self._surroundings(bot, root)
        if self._sandbox or not self._roster:
            os.makedirs(here.folder, exist_ok=True)
        if bot.build or not (self._sandbox and self._is_live(bot)):
            _check(here, root, shown, built=True)
        for warning in self._warnings(bot, here):
            self._reporter.warn(f"bot {bot.name}: {warning.replace(str(root), '')}")
        env = bot.env | {"HARNESS_BOT": "1"}  # For the SDK.
        if not self._sandbox:
            # So that a bot in a virtual environment of its own can import the SDK.
            paths = [env.get("PYTHONPATH", os.environ.get("PYTHONPATH")), f"{self._folder}/sdk"]
            env["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
            if self._roster and not (bot.build or bot.is_past or bot.owns_folder or bot.files):
                here = _from_own_folder(bot, here, self._roster.files[bot.name].named_from_folder())
            return Program(
                bot.name,
                launch_argv(here),
                here.folder,
                env,
                folder=bot.folder,
                root=str(root),
                is_house_bot=bot.kind == "builtin",
            )
        bot, argv = replace(bot, env=env), launch_argv(bot)
        if bot.kind == "program" and not bot.is_handed_in:  # That one has been started.
            probe = self._confined(bot, root, shown, [*SHELL, 'command -v -- "$0"', argv[0]])[0]
            if subprocess.run(probe, capture_output=True).returncode:
                raise UsageError(f"{argv[0].lstrip(IN_COPY)} is out of its reach in the sandbox")
        return Program(bot.name, self._confined(bot, root, shown, argv)[0], "/", sandboxed=True)

    def _confined(
        self,
        bot: BotSpec,
        root: Path,
        shown: list[Path],
        argv: Sequence[str],
        writable: bool = False,
    ) -> tuple[tuple[str, ...], list[Path]]:
        """A command's line for the sandbox, and all that is mounted beside the bot's own files."""
        assert self._sandbox
        tools = [
            tool
            for each in (_located(bot, ""), _located(bot, str(root)))
            for tool in tools_of(each, each.build if writable else each.command)
            if not tool.startswith(str(root))
        ]
        # A hand-in called `bin` must not pass for an installation, and so open up all the others.
        private = self._roster.claims.private if self._roster else ()
        tools = [t for t in tools if "/" not in t or not any(map(Path(t).is_relative_to, private))]
        folders = {Path(bot.folder), *(absolute(bot, name).parent for name in bot.snapshot.files)}
        view = self._sandbox.view(
            root, folders, shown, tools, writable=writable, is_built=bool(bot.build)
        )
        return view.command(rooted(argv, view.prefix), bot.folder, bot.env), view.mounted

    def _clear_away(self, run: Path) -> None:
        """Hand back what a run's bots wrote, and remove its trees."""
        try:
            written, warnings = trees.hand_back(run)
        except OSError as error:
            kept = run.rename(self._cache / f"not-handed-back-{run.name}")
            written = []
            warnings = [f"cannot hand back what the bots wrote ({error}); it is in {kept}"]
        shutil.rmtree(run, ignore_errors=True)
        if self._roster:
            self._roster.written_by_bots += written
        for warning in warnings:
            self._reporter.warn(warning)

    def _evict_copies(self) -> None:
        """Keep the cache small, unless another run is using it."""
        if not self._has_copied:
            return
        with suppress(OSError), locked(self._cache / "copies", fcntl.LOCK_EX, wait=False) as copies:
            spare, total = {*copies.iterdir()} - {*map(self._copy, self._bots)}, 0
            for copy in sorted(spare, key=os.path.getmtime, reverse=True):
                # Each counts as a MiB at least, which limits their number too.
                total += max(trees.size_of(copy / "inventory"), 1 << 20)
                if total > _SPARE_BYTES:
                    shutil.rmtree(copy, ignore_errors=True)


def _located(bot: BotSpec, root: str) -> BotSpec:
    """The bot as it is below that root. With none, it is the bot in its own folder."""
    command, build = (rooted(words, root) for words in (bot.command, bot.build))
    return replace(bot, folder=os.path.normpath(root + bot.folder), command=command, build=build)


def _from_own_folder(bot: BotSpec, here: BotSpec, named: set[Path]) -> BotSpec:
    """Run a lone program's copy in the original folder, if it is the only file named from there."""
    words = list(here.command)
    for index, word in enumerate(words):
        is_run = is_interpreter(words[0]) if index else "/" in word or is_script(word)
        if is_run and {absolute(bot, word)} == named:
            words[index], named = os.path.normpath(os.path.join(here.folder, word)), set()
    return here if named else replace(here, folder=bot.folder, command=tuple(words))


def _check(here: BotSpec, root: Path, shown: list[Path], built: bool) -> None:
    try:
        with trees.linked_for_now(root, shown):
            check_startable(here, built)
    except UsageError as error:
        raise UsageError(str(error).replace(str(root), "")) from None
