"""Runs a bot's build once for each state of its files, in a folder of the cache."""

import fcntl
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness import limits
from harness.errors import HarnessError
from harness.machine import lack_of_room
from harness.paths import locked, remove_tree
from harness.processes.builds import BuildError, run_build
from harness.processes.sandbox import COPY_IN_SANDBOX, SDK_IN_SANDBOX, Sandbox
from harness.reporter import Reporter
from harness.seeds import derive
from harness.versions.commands import as_typed
from harness.versions.copies import Copy, Entry, entries_below, entries_of, env_files_of
from harness.versions.launching import in_copy, view_of
from harness.versions.snapshot import Snapshot
from harness.versions.startable import check_startable


class Build:
    """No bot plays in a build's folder. Each run's copy is filled from it."""

    def __init__(self, bot: Snapshot, is_sandboxed: bool, cache: Path) -> None:
        own = [(n, f.digest, f.executable, f.link) for n, f in bot.files.items() if not f.for_build]
        inputs = (sorted(own), bot.manifest.build, bot.manifest.env, is_sandboxed)
        self._bot, self._folder = bot, cache / "builds" / derive(bot.folder, ascii(inputs))
        self.root = str(self._folder / "root")

    def is_done(self) -> bool:
        built = Copy(self._folder)
        return built.is_complete and built.unchanged() == built.noted

    @contextmanager
    def outputs(
        self, name: str, sources: Copy, sandbox: Sandbox | None, reporter: Reporter
    ) -> Iterator[dict[str, Entry]]:
        """Yield all that the bot plays with, building it from `sources` first if need be."""
        with locked(self._folder, fcntl.LOCK_EX):
            os.utime(self._folder)
            if not self.is_done():
                reporter.tell(f"Building {name}")
                self._build(sources, sandbox)
            noted, entries = Copy(self._folder).noted, entries_below(self.root, "")
            folders = {path: entry for path, entry in entries.items() if path and entry == Entry()}
            yield folders | {path: entries[path]._replace(key=noted[path][0]) for path in noted}

    def _build(self, sources: Copy, sandbox: Sandbox | None) -> None:
        bot, built, lent = self._bot, Copy(self._folder), self._lent()
        entries = entries_of(bot, True)
        for path in entries.keys() & sources.noted.keys():
            entries[path] = entries[path]._replace(source=sources.root + path)
        for name in bot.local.packages:  # Some tools refuse to make one where there is a folder.
            entries.pop(bot.path(name), None)
        try:
            built.fill(entries | lent)
            before = built.forget()
            self._run(sandbox)
        except BaseException:
            built.forget()
            remove_tree(Path(self.root))
            raise
        finally:
            remove_tree(self._folder / "tmp")
            if not os.path.exists(self.root) and lack_of_room(self._folder.parent):
                raise HarnessError(f"there is no room in {self._folder.parent}; is the disk full?")
        stamps = built.stamps()
        same = {path for path, (_, stamp) in before.items() if stamps.get(path) == stamp}
        # Packages that the build has changed are its own from now on.
        is_unchanged = all(path in same for path in stamps if "/node_modules/" in path)
        returned = {*env_files_of(bot), *(lent if is_unchanged else ())} & stamps.keys()
        documents = same & {bot.path(name) for name, file in bot.files.items() if file.for_build}
        for path in returned:
            os.unlink(self.root + path)
        keys = {path: before[path][0] for path in same}
        built.save(
            {
                path: [keys.get(path) or f"{self._folder.name} {stamps[path]}", stamps[path]]
                for path in stamps.keys() - returned - documents
                if "/__pycache__/" not in path
            }
        )

    def _lent(self) -> dict[str, Entry]:
        """List what a build has beside the bot's files: `.env`, and for Node, its packages."""
        bot, lent = self._bot, env_files_of(self._bot)
        if re.search(r"\b(node|npm|npx|pnpm|yarn)", as_typed(bot.manifest.build)):
            # A copy, since `npm ci` through a link would empty the real folder.
            for name, original in bot.local.packages.items():
                if os.path.basename(name) == "node_modules":
                    lent |= entries_below(original, bot.path(name))
        return lent

    def _run(self, sandbox: Sandbox | None) -> None:
        bot, root, scratch = self._bot, self.root, self._folder / "tmp"
        manifest, most_bytes = in_copy(bot, root), limits.BUILD_BYTES
        check_startable(manifest, root + bot.folder, False, bot.is_confined)
        scratch.mkdir(exist_ok=True)
        env = {"TMPDIR": str(scratch)} | manifest.env
        argv: Sequence[str] = ("/usr/bin/env", *map("=".join, env.items()), *manifest.build)
        if sandbox:
            view = view_of(bot, root, manifest.build, sandbox, {}, is_build=True)
            manifest, most_bytes = in_copy(bot, view.prefix), limits.SANDBOXED_BUILD_BYTES
            paths = filter(None, [manifest.env.get("PYTHONPATH"), SDK_IN_SANDBOX])
            env = manifest.env | {"PYTHONPATH": os.pathsep.join(paths)}
            argv = view.command(manifest.build, bot.folder, env)
        try:
            run_build(argv, root + bot.folder, self._folder, most_bytes)
        except BuildError as error:
            failure = str(error).replace(COPY_IN_SANDBOX, "")
            raise type(error)(f"the build `{as_typed(bot.manifest.build)}` {failure}") from None
