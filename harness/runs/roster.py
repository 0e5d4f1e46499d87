"""Freezes the bots of a run: finds each one's source, and takes its snapshot."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from harness.config.bots import BotSpec
from harness.config.manifests import edited
from harness.config.settings import Config
from harness.errors import UsageError
from harness.paths import cache_folder, replacing
from harness.reporter import Reporter
from harness.seeds import derive
from harness.storage.versions import NoSuchVersion, Stored
from harness.text import listed
from harness.versions.files import Claims
from harness.versions.revisions import Revision
from harness.versions.snapshot import Fingerprint, Roster, Snapshot
from harness.versions.sources import Folder, Source


class _EarlierVersion(NamedTuple):
    """The source of `NAME@VERSION`: the stored version if there is one, or else a git revision."""

    bot: BotSpec
    database: Path | None

    def snapshot(self, claims: Claims) -> Snapshot:
        bot = self.bot
        if not (self.database and bot.stored_as):
            return self._revision().snapshot(claims)
        try:
            return self._stored(self.database, claims)
        except NoSuchVersion as absence:
            if not bot.command:
                raise
            try:
                return self._revision().snapshot(claims)
            except UsageError as error:
                raise UsageError(f"{absence} ({error})") from None

    def _revision(self) -> Revision:
        return Revision(self.bot.git_place, self.bot.version, self.bot.read)

    def _stored(self, database: Path, claims: Claims) -> Snapshot:
        bot = self.bot
        home = None  # The bot's present folder, if it still has one.
        with suppress(UsageError):
            home = bot._replace(later_settings=()).read().path
        stored = Stored(database, bot.stored_as, bot.version, home).snapshot(claims)
        manifest = stored.manifest
        for settings in bot.later_settings:
            refused = sorted(settings.keys() - {"command", "games", "values"})
            if refused:
                keys = ", ".join(refused)
                raise UsageError(f"a stored version plays as it was; leave out {keys}")
            manifest = edited(manifest, settings, bot.name)
        return stored.with_manifest(manifest)


def source_of(bot: BotSpec, database: Path | None) -> Source:
    """Return where a bot's files come from. `database` is searched for a `NAME@VERSION`.

    Raises UsageError if a bot with no version cannot be read, as when its bot.yaml is wrong.
    """
    return _EarlierVersion(bot, database) if bot.version else bot.read()


def freeze(
    sources: Mapping[str, Source],
    others: Iterable[Source],
    private: Collection[Path],
    sandbox: bool,
    reporter: Reporter,
) -> Roster:
    """Take a snapshot of each of the `sources`, by name, and return them as a roster.

    No snapshot includes the files of the `others`, which are bots that do not play, or the
    `private` paths, such as the config. Raises UsageError, with a line for each bot that cannot be
    frozen.
    """
    folders = [source for source in (*sources.values(), *others) if isinstance(source, Folder)]
    hidden = (*private, cache_folder())
    claims = Claims(
        frozenset(form for path in hidden for form in (path.absolute(), path.resolve())),
        frozenset(path for folder in folders for path in folder.claimed()),
        sandbox,
    )
    bots, problems = {}, []
    for name, source in sources.items():
        try:
            bots[name] = source.snapshot(claims)
        except UsageError as error:
            problems.append(f"bot {name}: {error}")
    if problems:
        raise UsageError("\n".join(problems))
    for name, bot in bots.items():
        for remark in bot.local.remarks:
            reporter.tell(f"{name}: {remark}")
    return Roster(bots, sandbox, claims.private | claims.taken)


def freeze_config(config: Config, reporter: Reporter) -> Roster:
    """Freeze those of `config.bots` that are in a division or a threshold.

    Raises UsageError, as `freeze` does.
    """
    sources = {name: source_of(bot, config.database) for name, bot in config.bots.items()}
    entered = {name for division in config.divisions for name in division.bots}
    entered |= {threshold.beats for threshold in config.contest.thresholds}
    playing = {name: source for name, source in sources.items() if name in entered}
    others = [source for name, source in sources.items() if name not in entered]
    return freeze(playing, others, config.private_files, config.sandbox, reporter)


def describe_version(name: str, bot: Snapshot, before: Fingerprint | None) -> str:
    """Describe a version in one line: what changed since `before`, or with None, its files."""
    if before is None:
        return f"{name} is version {bot.label}, of {listed([*bot.fingerprint.files], most=12)}"
    changes = listed(bot.changes_since(before), most=12) or "its label"
    return f"{name} is now version {bot.label}, as {changes} changed"


def tell_new_versions(bots: Mapping[str, Snapshot], reporter: Reporter) -> None:
    """Describe each bot whose version differs from the last that this machine saw of it."""
    for name, bot in bots.items():
        if not bot.fingerprint.files:
            continue
        path = cache_folder() / "digests" / derive("last version", bot.folder, name)
        now = replace(bot.fingerprint, params="", time="")
        before = None
        with suppress(OSError, ValueError):
            before = json.decode(path.read_bytes(), type=Fingerprint)
        if before != now:
            reporter.tell(describe_version(name, replace(bot, fingerprint=now), before))
            with suppress(OSError), replacing(path) as draft:
                draft.write_bytes(json.encode(now))
