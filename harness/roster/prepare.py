"""Gets bots ready to play: builds them, names their versions and confines them."""

import subprocess
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from harness.errors import UsageError
from harness.paths import cache_folder
from harness.processes.program import Program
from harness.processes.sandbox import confine, find_bubblewrap
from harness.roster import bundle as bundles
from harness.roster.build import build_if_stale, changed_outputs
from harness.roster.bundle import Bundle
from harness.roster.commands import SHELL, is_binary_program, launch_argv, shebang_of, tools_of
from harness.roster.files import is_code, named_files, source_files, travelling_files
from harness.roster.fingerprint import LABEL, Digests, digests_of, fingerprint
from harness.roster.spec import BotSpec
from harness.roster.startable import check_startable, namesakes
from harness.roster.territory import Territories

Tell = Callable[[str], None]


class Roster:
    """The bots of one run. `private` files, the config and the database, are part of none."""

    def __init__(
        self,
        bots: Sequence[BotSpec],
        private: Collection[Path] = (),
        sandbox: bool = False,
        playing: Collection[str] | None = None,
    ) -> None:
        """Bots that are not `playing` are only kept out of the others' sight."""
        self.bots = {bot.name: bot for bot in bots}
        self.playing = [name for name in self.bots if playing is None or name in playing]
        self.sandbox = sandbox
        self._private = private
        self._territories = Territories(bots, private)

    def identity(self, name: str) -> tuple[str, Digests]:
        """The bot's version as its files are now, and what went into it."""
        bot = self.bots[name]
        try:
            digests = digests_of(bot, source_files(bot, self._territories.foreign(bot)))
        except UsageError:
            if not bot.version:
                raise
            digests = {}
        if bot.version:
            return bot.version, digests | {LABEL: bot.version}
        return fingerprint(digests), digests

    def version(self, name: str) -> str:
        return self.bots[name].version or self.identity(name)[0]

    def bundle(self, name: str, with_data: bool = False) -> Bundle:
        bot = self.bots[name]
        foreign = self._territories.foreign(bot)
        return bundles.bundle_of(bot, travelling_files(bot, foreign, with_data))

    def live_code(self, name: str) -> list[Path]:
        """The files that, if edited now, would change how its next process plays."""
        bot = self.bots[name]
        if bot.version or (bot.build and self.sandbox):
            return []
        named = named_files(bot, by_build_too=False)
        sources = [] if bot.build else source_files(bot, self._territories.foreign(bot))
        return [
            p for p in {*named, *sources} if is_code(p) or is_binary_program(p) or shebang_of(p)
        ]

    def prepare(self, tell: Tell) -> list[Program]:
        """Raises one UsageError that names every bot that cannot play."""
        if self.sandbox:
            find_bubblewrap()
        else:
            self._for_each(lambda bot: self._build_in_place(bot, tell))
            self._territories = Territories(list(self.bots.values()), self._private)
        for bot in map(self.bots.__getitem__, self.playing):
            for namesake in namesakes(bot):
                tell(f"Warning: bot {bot.name}: {namesake}")
        programs: list[Program] = []
        self._for_each(lambda bot: programs.append(self._program(bot, tell)))
        return programs

    def _for_each(self, step: Callable[[BotSpec], None]) -> None:
        errors = []
        for name in self.playing:
            try:
                step(self.bots[name])
            except UsageError as error:
                errors.append(str(error))
        if errors:
            raise UsageError("\n".join(errors))

    def _build_in_place(self, bot: BotSpec, tell: Tell) -> None:
        _check(bot, built=False)
        if bot.build:
            build_if_stale(bot, _with_env(bot), self._territories.foreign(bot), tell)

    def _program(self, bot: BotSpec, tell: Tell) -> Program:
        territories = self._territories
        if not self.sandbox:
            if bot.build and (lost := changed_outputs(bot)):
                raise UsageError(
                    f"bot {bot.name}: another bot's build overwrites its {lost[0]}; "
                    "give each its own output file or folder"
                )
            return _program(bot, None, ())
        if not bot.build:
            return _program(bot, territories.visible(bot), territories.hidden(bot))
        # A stranger's build writes to a copy, never to a folder that others may share.
        bundle, cache = self.bundle(bot.name, with_data=True), cache_folder() / "bots"
        if not bundles.is_unpacked(bundle, cache):
            bundles.unpack(bundle, bundles.read_contents(bundle), cache)
        return prepare_copy(bundle, cache, True, tell, territories.hidden(bot))


def prepare_copy(
    bundle: Bundle,
    cache: Path,
    sandbox: bool,
    tell: Tell,
    hidden: Collection[Path] = (),
) -> Program:
    """Build a bundle that has been unpacked into the cache."""
    if sandbox:
        find_bubblewrap()
    bot, root = bundles.unpacked_bot(bundle, cache), cache.resolve() / bundle.key
    _check(bot, built=False)
    if bot.build:
        argv = _with_env(bot)
        if sandbox:
            argv = _confined(bot, bot.build, tools_of(bot, bot.build), [root], hidden, root)
        build_if_stale(bot, argv, (), tell)
    return _program(bot, [root] if sandbox else None, hidden)


def _program(bot: BotSpec, visible: Iterable[Path] | None, hidden: Collection[Path]) -> Program:
    """With no sandbox, everything is visible: None."""
    _check(bot, built=True)
    argv, bot = launch_argv(bot), replace(bot, env=bot.env | {"HARNESS_BOT": "1"})  # For the SDK.
    if visible is None:
        return Program(bot.name, argv, bot.folder, bot.env)
    program, visible, tools = argv[0], list(visible), tools_of(bot, bot.command)
    if bot.kind == "program":
        probe = _confined(bot, [*SHELL, 'command -v -- "$0"', program], tools, visible, hidden)
        if subprocess.run(probe, capture_output=True).returncode:
            raise UsageError(f"bot {bot.name}: {program} is out of its reach in the sandbox")
    argv = _confined(bot, argv, tools, visible, hidden)
    return Program(bot.name, argv, "/", sandboxed=True)


def _confined(
    bot: BotSpec,
    argv: Sequence[str],
    tools: list[str],
    visible: Iterable[Path],
    hidden: Collection[Path],
    writable: Path | None = None,
) -> tuple[str, ...]:
    return confine(
        argv,
        cwd=Path(bot.folder),
        env=bot.env,
        visible=visible,
        hidden=hidden,
        tools=tools,
        writable=writable,
    )


def _with_env(bot: BotSpec) -> tuple[str, ...]:
    return ("/usr/bin/env", *map("=".join, bot.env.items()), *bot.build)


def _check(bot: BotSpec, built: bool) -> None:
    try:
        check_startable(bot, built)
    except UsageError as error:
        raise UsageError(f"bot {bot.name}: {error}") from None
