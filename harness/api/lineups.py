"""Finds the bots that a caller named, gives each a name of its own, and freezes them."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from harness.api.naming import distinct_names
from harness.config.bots import BotSpec, parse_bot
from harness.config.settings import Config
from harness.errors import UsageError
from harness.execution.lineup import Guest, Lineup
from harness.match.players import InProcessPlayer
from harness.paths import StrPath
from harness.reporter import Reporter
from harness.runs.roster import freeze, source_of, tell_new_versions
from harness.sdk import Bot
from harness.storage.store import read_store
from harness.storage.versions import with_stored_labels
from harness.versions.snapshot import Roster, Snapshot
from harness.versions.sources import Source

if TYPE_CHECKING:  # Only submissions need `contest/`, and a match starts faster without it.
    from harness.contest.hand_ins import SubmissionSource

AnyBot: TypeAlias = "StrPath | Callable[[], Bot] | Guest | BotSpec | SubmissionSource"


def as_list(bots: Sequence[AnyBot]) -> list[AnyBot]:
    """Return the bots as a list. A single BOT string is one bot, and not a list of letters."""
    return list(bots) if isinstance(bots, Sequence) and not isinstance(bots, str) else [bots]


class BotFinder:
    """Turns BOT strings and SDK classes into bots. A config's names come before paths."""

    def __init__(self, config: Config | None) -> None:
        self._config = config

    def knows(self, name: str) -> bool:
        """Return whether the config has a bot or a submission of that name."""
        return bool(self._config and name in self._config.bots) or name in self._submissions

    def lineup(
        self,
        bots: Sequence[AnyBot],
        reporter: Reporter,
        *,
        database: Path | None,
        sandbox: bool,
        private: Sequence[Path] = (),
        roles: Sequence[str] = (),
        tell_new: bool = True,
    ) -> Lineup:
        """Name and freeze the bots, or raise UsageError if one cannot be found or read.

        Stored versions are looked up in `database`, and no bot gets the `private` files. The first
        bots may have `roles`, such as "new" and "old". A bot that is given twice keeps one name,
        unless it has two roles. With `tell_new`, the reporter is told of each new version.
        """
        given = [os.fspath(bot) if isinstance(bot, os.PathLike) else bot for bot in bots]
        # Bots with equal keys share one name. A key holds the index of the bot's role, and the
        # opponents take the last role's, so that an opponent can be the same bot as "old".
        last_role = max(0, len(roles) - 1)
        keys = [
            (bot if isinstance(bot, str) else id(bot), min(index, last_role))
            for index, bot in enumerate(given)
        ]
        distinct = dict(zip(keys, given, strict=True))
        named = [self._find(bot, database) for bot in distinct.values()]
        texts = [bot if isinstance(bot, str) else "" for bot in distinct.values()]
        names = distinct_names([name for name, _ in named], texts, roles)

        guests = {}
        sources = {}
        for name, (_, bot) in zip(names, named, strict=True):
            if isinstance(bot, Guest):
                guests[name] = bot._replace(name=name)
            else:
                sources[name] = bot
        roster = self._freeze(sources, private, sandbox, reporter)
        roster, new = _look_up_versions(roster, database)
        if tell_new:
            tell_new_versions(new, reporter)
        name_by_key = dict(zip(distinct, names, strict=True))
        return Lineup([name_by_key[key] for key in keys], roster, guests)

    def _find(self, bot: AnyBot, database: Path | None) -> tuple[str, Source | Guest]:
        """Return a bot's usual name, and the source of its files or the guest that it is."""
        if isinstance(bot, Guest):
            return bot.name, bot
        if callable(bot):
            unwrapped = getattr(bot, "func", bot)  # As from functools.partial.
            name = getattr(unwrapped, "__name__", "bot")
            return name, Guest(name, "in-process", partial(InProcessPlayer, bot))
        if isinstance(bot, str):
            bot = self._named(bot)
        if isinstance(bot, BotSpec):
            return bot.name, source_of(bot, database)

        from harness.contest.hand_ins import SubmissionSource

        if isinstance(bot, SubmissionSource):
            return bot.name, bot
        raise UsageError(f"a bot is a BOT string or an SDK class, and {bot!r} is neither")

    def _named(self, text: str) -> "BotSpec | SubmissionSource":
        if text in self._submissions:
            return self._submissions[text]
        known = self._config.bots if self._config else None
        if known and text in known:
            return known[text]
        return parse_bot(text, Path.cwd(), known)

    @cached_property
    def _submissions(self) -> "dict[str, SubmissionSource]":
        config = self._config
        rules = config.submissions if config else None
        if not (config and rules and rules.folder and rules.folder.exists()):
            return {}

        from harness.contest.entrants import read_roll
        from harness.contest.hand_ins import SubmissionSource

        return {
            name: SubmissionSource(name, contestant.hand_ins, rules.dependencies)
            for name, contestant in read_roll(config).contestants.items()
            if contestant.hand_ins
        }

    def _freeze(
        self,
        sources: Mapping[str, Source],
        private: Sequence[Path],
        sandbox: bool,
        reporter: Reporter,
    ) -> Roster:
        config = self._config
        if not config:
            return freeze(sources, [], private, sandbox, reporter)
        others = [source_of(bot, config.database) for bot in config.bots.values()]
        return freeze(sources, others, [*private, *config.private_files], sandbox, reporter)


def _look_up_versions(
    roster: Roster, database: Path | None
) -> tuple[Roster, Mapping[str, Snapshot]]:
    """Return the roster with its stored versions' labels, and the bots that are not stored."""
    if database is None:
        return roster, roster.bots
    with read_store(database) as store:
        roster = with_stored_labels(roster, store)
        new = {
            name: bot
            for name, bot in roster.bots.items()
            if not store.version(bot.local.stored_as or name, bot.label)
        }
    return roster, new
