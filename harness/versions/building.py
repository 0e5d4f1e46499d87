"""Runs a bot's build in a folder of the cache, and again only when its files have changed."""

import fcntl
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness import limits
from harness.errors import HarnessError
from harness.machine import why_disk_is_full
from harness.paths import locked, remove_tree
from harness.processes.builds import BuildError, run_build
from harness.processes.sandbox import COPY_IN_SANDBOX, SDK_IN_SANDBOX, Sandbox
from harness.reporter import Reporter
from harness.seeds import derive
from harness.versions.commands import as_typed
from harness.versions.copies import Copy, Entry, Note, entries_below, entries_of, env_files_of
from harness.versions.launching import in_copy, view_of
from harness.versions.snapshot import Snapshot
from harness.versions.startable import check_startable


class Build:
    """The build of one version. No bot plays in its folder; each run's copy is filled from it."""

    def __init__(self, bot: Snapshot, is_sandboxed: bool, cache: Path) -> None:
        files = [
            (name, file.digest, file.executable, file.link)
            for name, file in bot.files.items()
            if not file.for_build
        ]
        inputs = (sorted(files), bot.manifest.build, bot.manifest.env, is_sandboxed)
        self._bot = bot
        self._folder = cache / "builds" / derive(bot.folder, ascii(inputs))
        self.root = str(self._folder / "root")

    def is_done(self) -> bool:
        """Whether the cache holds the finished build, with none of its files changed."""
        built = Copy(self._folder)
        return built.is_complete and built.unchanged() == built.notes

    @contextmanager
    def outputs(
        self, name: str, sources: Copy, sandbox: Sandbox | None, reporter: Reporter
    ) -> Iterator[dict[str, Entry]]:
        """Lock the build, run it if need be, and yield the entries that the bot plays with.

        `name` is the bot's name, and `sources` is a copy that holds its files. Raises BuildError if
        the build fails, UsageError if it cannot start, and HarnessError if the disk is full.
        """
        with locked(self._folder, fcntl.LOCK_EX):
            os.utime(self._folder)
            if not self.is_done():
                reporter.tell(f"Building {name}")
                self._build(sources, sandbox)
            entries = entries_below(self.root, "")
            outputs = {path: entry for path, entry in entries.items() if path and entry == Entry()}
            for path, note in Copy(self._folder).notes.items():
                outputs[path] = entries[path]._replace(key=note.key)
            yield outputs

    def _build(self, sources: Copy, sandbox: Sandbox | None) -> None:
        bot = self._bot
        built = Copy(self._folder)
        extras = self._extras()
        entries = entries_of(bot, for_build=True)
        for path in entries.keys() & sources.notes.keys():
            entries[path] = entries[path]._replace(source=sources.root + path)
        # Some tools refuse to make an environment where there is a folder, even an empty one.
        for name in bot.local.packages:
            entries.pop(bot.path(name), None)
        try:
            built.fill(entries | extras)
            built.mark_incomplete()
            self._run(sandbox)
        except BaseException:
            built.mark_incomplete()
            remove_tree(Path(self.root))
            raise
        finally:
            remove_tree(self._folder / "tmp")
            if not os.path.exists(self.root) and why_disk_is_full(self._folder.parent):
                raise HarnessError(f"there is no room in {self._folder.parent}; is the disk full?")
        self._save_outputs(built, extras)

    def _save_outputs(self, built: Copy, extras: dict[str, Entry]) -> None:
        """After the build, delete its `extras`, and note the files that the bot plays with."""
        bot = self._bot
        stamps = built.stamps()
        untouched = {path for path, note in built.notes.items() if stamps.get(path) == note.stamp}
        temporary = set(env_files_of(bot))
        # Packages that the build has changed are among its outputs, and stay.
        if all(path in untouched for path in stamps if "/node_modules/" in path):
            temporary.update(extras)
        for path in temporary & stamps.keys():
            os.unlink(self.root + path)
        documents = {bot.path(name) for name, file in bot.files.items() if file.for_build}
        notes = {}
        for path in stamps.keys() - temporary - (documents & untouched):
            if "/__pycache__/" not in path:
                old_key = built.notes[path].key if path in untouched else ""
                notes[path] = Note(old_key or f"{self._folder.name} {stamps[path]}", stamps[path])
        built.save(notes)

    def _extras(self) -> dict[str, Entry]:
        """List what a build gets beside the bot's files: `.env`, and for Node, its packages."""
        bot = self._bot
        extras = env_files_of(bot)
        if re.search(r"\b(node|npm|npx|pnpm|yarn)", as_typed(bot.manifest.build)):
            # A copy, since `npm ci` through a link would empty the real folder.
            for name, original in bot.local.packages.items():
                if os.path.basename(name) == "node_modules":
                    extras |= entries_below(original, bot.path(name))
        return extras

    def _run(self, sandbox: Sandbox | None) -> None:
        bot = self._bot
        folder = self.root + bot.folder
        manifest = in_copy(bot, self.root)
        check_startable(manifest, folder, built=False, is_confined=bot.is_confined)
        scratch = self._folder / "tmp"
        scratch.mkdir(exist_ok=True)
        argv: Sequence[str]
        if sandbox:
            view = view_of(bot, self.root, manifest.build, sandbox, {}, is_build=True)
            manifest = in_copy(bot, view.prefix)
            paths = filter(None, [manifest.env.get("PYTHONPATH"), SDK_IN_SANDBOX])
            env = manifest.env | {"PYTHONPATH": os.pathsep.join(paths)}
            argv = view.command(manifest.build, bot.folder, env)
            most_bytes = limits.SANDBOXED_BUILD_BYTES
        else:
            env = {"TMPDIR": str(scratch)} | manifest.env
            argv = ("/usr/bin/env", *map("=".join, env.items()), *manifest.build)
            most_bytes = limits.BUILD_BYTES
        try:
            run_build(argv, folder, self._folder, most_bytes)
        except BuildError as error:
            failure = str(error).replace(COPY_IN_SANDBOX, "")
            raise type(error)(f"the build `{as_typed(bot.manifest.build)}` {failure}") from None
