"""Matches a config's division and bots with what the store already has, and says what changed."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import asdict

from harness.config.model import Division
from harness.records import Conditions
from harness.results.rows import Entrant, StoredDivision
from harness.results.store import Store
from harness.roster.fingerprint import LABEL, Digests, differences
from harness.text import counted


class Version(NamedTuple):
    label: str
    digests: Digests


def enrol(
    store: Store, division: Division, versions: Mapping[str, Version]
) -> tuple[StoredDivision, list[str], list[Entrant]]:
    """The stored division brought up to date in memory, news for the user, and who has joined."""
    news = []
    namesakes = [stored for stored in store.divisions if stored.name == division.name]
    stored = next((s for s in namesakes if s.conditions == division.conditions), None)
    for other in namesakes:
        if other.current and other is not stored:
            changed = _changed_conditions(other.conditions, division.conditions)
            news.append(f"{division.name}: the {changed} changed, so its results are kept apart")
        other.current = other is stored
    if stored is None:
        number = max((stored.id for stored in store.divisions), default=0) + 1
        stored = StoredDivision(
            number, division.name, division.conditions, "", None, None, True, []
        )
        store.divisions.append(stored)
    stored.format = division.format

    known = {(entrant.bot, entrant.version): entrant for entrant in stored.entrants}
    before = {entrant.bot: entrant for entrant in stored.entrants if entrant.current}
    for entrant in stored.entrants:
        entrant.current = False
    for name in sorted(division.bots):
        version, old = versions[name], before.get(name)
        if (name, version.label) not in known:
            known[name, version.label] = Entrant(len(stored.entrants), name, version.label)
            stored.entrants.append(known[name, version.label])
        known[name, version.label].current = True
        if old and old.version != version.label:
            parts = _changed_parts(store.digests(stored, old), version.digests)
            news.append(
                f"{name} is now version {version.label}, as {parts} changed; "
                f"it is rated apart from version {old.version}"
            )
    news += [
        f"{name} was removed from {division.name}; its matches are kept"
        for name in before
        if name not in division.bots
    ]
    joined = [e for e in stored.entrants if before and e.current and e.bot not in before]
    return stored, news, joined


def hidden_edits(store: Store, stored: StoredDivision, version: Version, entrant: Entrant) -> str:
    """What has changed behind a `version:` label since the entrant first played, if anything."""
    if not entrant.matches:
        return ""
    then = store.digests(stored, entrant)
    # A label alone is stored where the files could not be read, or were not looked at.
    return _changed_parts(then, version.digests) if min(len(then), len(version.digests)) > 1 else ""


def _changed_parts(old: Digests, new: Digests) -> str:
    parts = list(differences(old, new))
    if len(old) == 1 and LABEL in old:
        parts = [part for part in parts if part == LABEL]
    more = f" and {counted(len(parts) - 3, 'other')}" if len(parts) > 3 else ""
    return ", ".join(parts[:3]) + more


def _changed_conditions(old: Conditions, new: Conditions) -> str:
    before, after = asdict(old), asdict(new)
    return " and ".join(key.replace("_", " ") for key in before if before[key] != after[key])
