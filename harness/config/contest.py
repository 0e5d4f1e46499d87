"""Reads the keys that make a contest of a config: `submissions`, `disqualified` and `overall`."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from harness import limits
from harness.config.aliases import read_aliases
from harness.config.document import Problems
from harness.config.shapes import Entries
from harness.config.submissions import list_hand_ins, read_hand_ins
from harness.errors import UsageError, suggest
from harness.roster.spec import BotSpec
from harness.storage.rows import OVERALL, StoredContest, Submission
from harness.storage.store import read_store


class ContestReader:
    """Lists the hand-ins at once, since divisions may name them, and unpacks them last of all."""

    def __init__(
        self,
        top: Entries,
        folder: Path,
        private: Sequence[Path],
        problems: Problems,
        need_bots: bool,
    ) -> None:
        self._top, self._problems, self._need_bots = top, problems, need_bots
        given = top.get("submissions", {})
        self._settings: Any = {"folder": given} if isinstance(given, str) else given
        self._paths = {
            key: Path(
                os.path.realpath(
                    folder / os.path.expanduser(self._settings[key].replace("\\", "/"))
                )
            )
            for key in ("folder", "aliases")
            if key in self._settings
        }
        self.paths = tuple(self._paths.values())
        self.names: dict[str, list[Path]] = {}
        if hand_ins := self._paths.get("folder"):
            taken = top.get("bots", Entries(top.place)).places
            with (problems if need_bots else Problems()).at(
                top.where("submissions"), "submissions"
            ):
                if folder.is_relative_to(hand_ins):
                    raise UsageError("give the hand-ins a folder that does not hold the config")
                self.names = list_hand_ins(hand_ins, {*private, *self.paths}, taken)
                if len(self.names) + len(taken) > limits.BOTS:
                    raise UsageError(f"there are more than the limit of {limits.BOTS:,} bots")

    def rules(
        self, bots: Collection[str], divisions: Collection[str], database: Path
    ) -> StoredContest:
        top, problems, aliases = self._top, self._problems, None
        overall, disqualified = top.get("overall", {}), top.get("disqualified", {})
        for name in overall.keys() - divisions if not problems else ():
            message = f"overall: there is no division called {name}; {suggest(name, divisions)}"
            problems.add(overall.where(name), message)
        if overall and OVERALL in divisions:
            problems.add(top.where("overall"), f"overall: rename the division called {OVERALL}")
        if self._need_bots and (unknown := disqualified.keys() - bots):
            with read_store(database) as store:  # Its hand-in may have been taken away too.
                unknown -= {
                    *store.contest.withdrawn,
                    *(each.bot for each in store.contest.submissions),
                }
                unknown -= {version.bot for version in store.versions()}
            for name in unknown:
                message = f"disqualified: there is no bot called {name}; {suggest(name, bots)}"
                problems.add(disqualified.where(name), message)
        if "aliases" in self._paths:
            with problems.at(self._settings.where("aliases"), "aliases"):
                aliases = read_aliases(self._paths["aliases"], {*bots})
        reasons = {name: reason or "no reason was given" for name, reason in disqualified.items()}
        return StoredContest([], reasons, dict(overall), aliases)

    def read_submissions(self) -> tuple[dict[str, BotSpec], list[Submission]]:
        if not (self._need_bots and self.names):
            return {}, []
        dependencies = self._settings.get("dependencies", False)
        return read_hand_ins(self._paths["folder"], self.names, dependencies)
