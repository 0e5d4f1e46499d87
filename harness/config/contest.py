"""Reads the keys that make a contest of a config. The files that they name are not opened here."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from harness.config.document import Problems
from harness.config.settings import Division, Submissions
from harness.config.shapes import Entries
from harness.config.values import parse_path
from harness.errors import suggest
from harness.storage.contest_rows import StoredContest, Threshold
from harness.storage.rows import OVERALL
from harness.versions.manifest import Manifest


def read_submissions(top: Entries, folder: Path, problems: Problems) -> Submissions | None:
    """Read the key `submissions`, with paths relative to `folder`. Returns None if it is absent."""
    if "submissions" not in top:
        return None
    given = top["submissions"]
    settings = {"folder": given} if isinstance(given, str) else given
    paths = {
        key: Path(os.path.realpath(folder / parse_path(settings[key])))
        for key in ("folder", "entrants", "aliases")
        if key in settings
    }
    place = top.where("submissions")
    if "folder" in paths and folder.is_relative_to(paths["folder"]):
        problems.add(place, "submissions: give the hand-ins a folder that does not hold the config")
    # The config that is handed out to entrants has no folder, and gives only `dependencies`.
    if "folder" not in paths and settings.keys() != {"dependencies"}:
        problems.add(place, "folder is missing; add it, with the folder of hand-ins")
    return Submissions(**paths, dependencies=bool(settings.get("dependencies")))


def read_yardsticks(top: Entries) -> frozenset[str]:
    """Return the names of the config's own bots that are not graded.

    In a config with submissions, that is the default. This removes the key `graded` from each bot's
    entry, since it is no part of a manifest.
    """
    graded_by_default = "submissions" not in top
    yardsticks = set()
    for name, entry in top.get("bots", {}).items():
        is_graded = graded_by_default
        if isinstance(entry, Entries):
            is_graded = entry.pop("graded", graded_by_default)
        if not is_graded:
            yardsticks.add(name)
    return frozenset(yardsticks)


def read_rules(
    top: Entries,
    bots: Mapping[str, Manifest | None],
    divisions: Mapping[str, Division],
    problems: Problems,
) -> StoredContest:
    """Read `overall`, `thresholds`, `disqualified` and `rematch`, and add errors to `problems`.

    The names of disqualified bots stay as they were typed. In `bots`, None stands for a manifest
    that is not known yet.
    """
    overall = top.get("overall", {})
    thresholds = []
    if not problems:  # A division with an error of its own would seem to be missing.
        for name in overall.keys() - divisions.keys():
            problems.add(overall.where(name), f"overall: {_no_division(name, divisions)}")
        thresholds = _read_thresholds(top, bots, divisions, problems)
    if (overall or thresholds) and OVERALL in divisions:
        problems.add(top.where("overall"), f"overall: rename the division called {OVERALL}")
    return StoredContest(
        disqualified=_with_reasons(top.get("disqualified", {})),
        overall=dict(overall),
        thresholds=thresholds,
        rematch={int(id): why for id, why in _with_reasons(top.get("rematch", {})).items()},
    )


def _read_thresholds(
    top: Entries,
    bots: Mapping[str, Manifest | None],
    divisions: Mapping[str, Division],
    problems: Problems,
) -> list[Threshold]:
    thresholds: list[Threshold] = []
    for entry in top.get("thresholds", ()):
        threshold = Threshold(**entry)
        name = threshold.division
        beats = threshold.beats
        division = divisions.get(name)
        manifest = bots.get(beats)
        if not division:
            problems.add(entry.where("division"), f"division: {_no_division(name, divisions)}")
        elif division.qualify:
            problems.add(entry.where("division"), "division: give one that needs no qualifying")
        elif beats not in bots:
            message = f"beats: the config has no bot called {beats}; {suggest(beats, bots)}"
            problems.add(entry.where("beats"), message)
        elif manifest and not manifest.plays(division.conditions):
            problems.add(entry.where("beats"), f"beats: {beats} does not play the game of {name}")
        elif threshold.title in (earlier.title for earlier in thresholds):
            problems.add(entry.place, f"the threshold {threshold.title} is given twice")
        thresholds.append(threshold)
    return thresholds


def _no_division(name: str, divisions: Collection[str]) -> str:
    return f"there is no division called {name}; {suggest(name, divisions)}"


def _with_reasons(given: Mapping[str, str]) -> dict[str, str]:
    return {key: reason or "no reason was given" for key, reason in given.items()}
