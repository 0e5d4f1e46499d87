"""Installs snapshots as programs, the same way here, in the sandbox and on a cluster."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import harness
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
from harness.versions.launching import STATE_IN_SANDBOX, program_of
from harness.versions.snapshot import Roster, Snapshot


@contextmanager
def install(
    roster: Roster, reporter: Reporter, cache: Path | None = None
) -> Iterator[list[Program]]:
    """Give each bot a private copy for one run, and yield their programs.

    It raises UsageError with every bot's problem, or BuildError if the first is a failed build.
    """
    cache = cache or cache_folder()
    sandbox = Sandbox({cache, *roster.hidden}) if roster.sandbox else None
    with run_folder(cache, reporter) as run:
        (run / "sdk").mkdir()
        (run / "sdk" / "harness").symlink_to(harness.__path__[0])
        copies = {name: borrow(cache, run, name, bot.folder) for name, bot in roster.bots.items()}
        try:
            programs = _programs(roster, copies, sandbox, cache, run, reporter)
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
) -> list[Program]:
    builds = {
        n: Build(b, roster.sandbox, cache) for n, b in roster.bots.items() if b.manifest.build
    }
    # All are copied first, since a bot's own files could change during another's build.
    for name, bot in roster.bots.items():
        if name not in builds:
            copies[name].fill(_for_play(bot, entries_of(bot, False), roster.sandbox))
        elif not builds[name].is_done():
            copies[name].fill(entries_of(bot, True))
    programs, errors = [], list[UsageError]()
    for done, (name, bot) in enumerate(roster.bots.items()):
        reporter.preparing(done, len(roster.bots))
        copy, build = copies[name], builds.get(name)
        try:
            if build:
                with build.outputs(name, copy, sandbox, reporter) as outputs:
                    copy.fill(_for_play(bot, outputs, roster.sandbox))
            built_in = build.root if build else ""
            programs.append(program_of(name, bot, copy.root, built_in, sandbox, run))
        except UsageError as error:
            text = re.sub(rf"{re.escape(str(cache))}/\S+?/root(?=/)", "", str(error))
            advice = advise(bot, text, isinstance(error, BuildError))
            errors.append(type(error)(f"bot {name}: {text}\n{advice}".rstrip()))
    if errors:
        raise type(errors[0])("\n".join(map(str, errors)))
    return programs


def _for_play(bot: Snapshot, own: dict[str, Entry], sandbox: bool) -> dict[str, Entry]:
    """Add what a playing bot has beside its own files: packages, `.env` and its state."""
    local, entries = bot.local, own | env_files_of(bot)
    files = [f"{path}/" for path, entry in own.items() if entry.source or entry.link]
    for name, original in local.packages.items():
        if os.path.isdir(original) and not any(f.startswith(f"{bot.path(name)}/") for f in files):
            entries[bot.path(name)] = Entry(link=original)
    if not bot.manifest.state:
        return entries
    state = bot.path(bot.manifest.state)
    entries = {path: each for path, each in entries.items() if not path.startswith(f"{state}/")}
    if sandbox:
        return entries | {state: Entry(link=STATE_IN_SANDBOX)}
    if local.shares_state:
        os.makedirs(local.state, exist_ok=True)
        return entries | {state: Entry(link=local.state)}
    return entries | {state: Entry()} | (entries_below(local.state, state) if local.state else {})
