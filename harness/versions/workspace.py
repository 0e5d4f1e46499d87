"""Installs snapshots as programs, the same way here, in the sandbox and on a cluster."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.errors import HarnessError, UsageError
from harness.paths import cache_folder
from harness.processes.bot_process import Program
from harness.processes.builds import BuildError
from harness.processes.sandbox import Sandbox
from harness.reporter import Reporter
from harness.versions.advice import advise
from harness.versions.building import Build
from harness.versions.cache import borrow, run_folder
from harness.versions.copies import Copy, Entry, entries_below, entries_of, env_files_of
from harness.versions.java import with_java_heap
from harness.versions.launching import STATE_IN_SANDBOX, program_of
from harness.versions.snapshot import Roster, Snapshot

_PACKAGE = Path(__file__).parents[1]  # The folder of `harness`, from which bots import the SDK.


@contextmanager
def install(
    roster: Roster, reporter: Reporter, cache: Path | None = None, memory: int | None = None
) -> Iterator[list[Program]]:
    """Give each bot a private copy for one run, and yield the programs in the roster's order.

    `cache` is the user's cache folder by default, and `memory` is each bot's limit in bytes. Raises
    UsageError with the problem of every bot that cannot start, or BuildError if the first problem
    is a failed build. Raises HarnessError if the copies cannot be written.
    """
    cache = cache or cache_folder()
    sandbox = Sandbox({cache, *roster.hidden}) if roster.sandbox else None
    with run_folder(cache, reporter) as run:
        (run / "sdk").mkdir()
        (run / "sdk" / "harness").symlink_to(_PACKAGE)
        copies = {name: borrow(cache, run, name, bot.folder) for name, bot in roster.bots.items()}
        try:
            programs = _programs(roster, copies, sandbox, cache, run, reporter, memory)
        except OSError as error:
            raise HarnessError(f"cannot copy the bots into {cache}: {error}") from None
        finally:
            if any(copy.has_grown for copy in copies.values()):
                (cache / "grown").touch()
        yield programs


def is_built(bot: Snapshot, sandbox: bool) -> bool:
    """Whether a bot could play on this machine without a build being run."""
    return not bot.manifest.build or Build(bot, sandbox, cache_folder()).is_done()


def _programs(
    roster: Roster,
    copies: dict[str, Copy],
    sandbox: Sandbox | None,
    cache: Path,
    run: Path,
    reporter: Reporter,
    memory: int | None,
) -> list[Program]:
    """Fill each bot's copy, run any builds, and return the programs."""
    builds = {
        name: Build(bot, roster.sandbox, cache)
        for name, bot in roster.bots.items()
        if bot.manifest.build
    }
    # All are copied first, since a bot's own files could change during another's build.
    for name, bot in roster.bots.items():
        if name not in builds:
            copies[name].fill(_for_play(bot, entries_of(bot, for_build=False), roster.sandbox))
        elif not builds[name].is_done():
            copies[name].fill(entries_of(bot, for_build=True))
    programs = []
    errors: list[UsageError] = []
    for done, (name, bot) in enumerate(roster.bots.items()):
        reporter.preparing(done, len(roster.bots))
        copy = copies[name]
        build = builds.get(name)
        try:
            if build:
                with build.outputs(name, copy, sandbox, reporter) as outputs:
                    copy.fill(_for_play(bot, outputs, roster.sandbox))
            build_root = build.root if build else ""
            sized = with_java_heap(bot, memory)
            programs.append(program_of(name, sized, copy.root, build_root, sandbox, run))
        except UsageError as error:
            # Show the user the original paths, and not those in the cache.
            text = re.sub(rf"{re.escape(str(cache))}/\S+?/root(?=/)", "", str(error))
            advice = advise(bot, text, isinstance(error, BuildError))
            errors.append(type(error)(f"bot {name}: {text}\n{advice}".rstrip()))
    if errors:
        raise type(errors[0])("\n".join(map(str, errors)))
    return programs


def _for_play(bot: Snapshot, own_entries: dict[str, Entry], sandbox: bool) -> dict[str, Entry]:
    """Add what a playing bot has beside its own files: packages, `.env` and its state."""
    local = bot.local
    entries = own_entries | env_files_of(bot)
    files = [f"{path}/" for path, entry in own_entries.items() if entry.source or entry.link]
    for name, original in local.packages.items():
        path = bot.path(name)
        # Packages that the bot's build installed take precedence over the machine's.
        if os.path.isdir(original) and not any(file.startswith(f"{path}/") for file in files):
            entries[path] = Entry(link=original)
    if not bot.manifest.state:
        return entries
    state = bot.path(bot.manifest.state)
    entries = {path: entry for path, entry in entries.items() if not path.startswith(f"{state}/")}
    if sandbox:
        entries[state] = Entry(link=STATE_IN_SANDBOX)
    elif local.shares_state:
        os.makedirs(local.state, exist_ok=True)
        entries[state] = Entry(link=local.state)
    else:
        entries[state] = Entry()
        if local.state:
            entries |= entries_below(local.state, state)
    return entries
