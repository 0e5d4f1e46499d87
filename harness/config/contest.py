"""Reads the keys that make a contest of a config: `submissions`, `disqualified` and `overall`."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from harness import limits
from harness.config.aliases import read_aliases
from harness.config.document import Problems
from harness.config.hand_ins import list_hand_ins
from harness.config.settings import HandIns
from harness.config.shapes import Entries
from harness.errors import UsageError, suggest
from harness.storage.rows import OVERALL, StoredContest


class ContestReader:
    """Lists the hand-ins at once, since divisions may name them."""

    def __init__(
        self,
        top: Entries,
        folder: Path,
        private: Sequence[Path],
        problems: Problems,
        need_bots: bool,
    ) -> None:
        self._top, self._problems = top, problems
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

    def rules(self, bots: Collection[str], divisions: Collection[str]) -> StoredContest:
        top, problems, aliases = self._top, self._problems, None
        overall, disqualified = top.get("overall", {}), top.get("disqualified", {})
        for name in overall.keys() - divisions if not problems else ():
            message = f"overall: there is no division called {name}; {suggest(name, divisions)}"
            problems.add(overall.where(name), message)
        if overall and OVERALL in divisions:
            problems.add(top.where("overall"), f"overall: rename the division called {OVERALL}")
        if "aliases" in self._paths:
            with problems.at(self._settings.where("aliases"), "aliases"):
                aliases = read_aliases(self._paths["aliases"], {*bots})
        reasons = {name: reason or "no reason was given" for name, reason in disqualified.items()}
        return StoredContest([], reasons, dict(overall), aliases)

    def hand_ins(self) -> HandIns | None:
        if "folder" not in self._paths:
            return None
        dependencies = self._settings.get("dependencies", False)
        return HandIns(self._paths["folder"], self.paths, self.names, dependencies)
