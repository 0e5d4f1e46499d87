"""Chooses the stored matches, and the seats in them, that are searched for blunders."""

from collections.abc import Iterator, Sequence

from harness.errors import UsageError, suggest
from harness.games import find_game
from harness.storage.rows import Entrant, StoredDivision, StoredMatch
from harness.storage.store import Store


class Selection:
    """One bot's seats in some divisions. `bot` is a name or `NAME@VERSION`.

    A `seat` of None means any seat. Raises UsageError if the bot is in none of the divisions.
    """

    def __init__(self, bot: str, seat: int | None, divisions: Sequence[StoredDivision]) -> None:
        self._bot = bot
        self._seat = seat
        self._divisions = {division.id for division in divisions}
        entrants = [entrant for division in divisions for entrant in division.entrants]
        if not any(map(self._is_selected, entrants)):
            names = dict.fromkeys(entrant.bot for entrant in entrants)
            raise UsageError(f"no bot called {bot} has played; {suggest(bot, names)}")

    def latest(self, store: Store, with_wins: bool) -> Iterator[StoredMatch]:
        """Yield the matches of the version that played last, the latest first.

        The matches that it won are left out, unless `with_wins` is set.
        """
        version = None
        for match in store.matches(latest_first=True):
            seats = self._seats(match)
            if not seats or match.division.id not in self._divisions or match.void:
                continue
            if version is None:
                version = match.versions[seats[0]]
            is_wanted = with_wins or not match.was_won_by(match.bots[seats[0]])
            if is_wanted and match.versions[seats[0]] == version and _has_decisions(match, seats):
                yield match

    def required_seats(self, match: StoredMatch) -> list[int]:
        """Return the bot's seats in a match. Raises UsageError if it has none."""
        seats = self._seats(match)
        if not seats:
            which = "no seat" if self._seat is None else f"no seat {self._seat}"
            table = ", ".join(f"{seat} ({name})" for seat, name in enumerate(match.bots))
            raise UsageError(
                f"{self._bot} has {which} in match {match.id}, whose seats are {table}"
            )
        return seats

    def _seats(self, match: StoredMatch) -> list[int]:
        seats = [seat for seat, entrant in enumerate(match.entrants) if self._is_selected(entrant)]
        return [seat for seat in seats if self._seat in (None, seat)]

    def _is_selected(self, entrant: Entrant) -> bool:
        return self._bot in (entrant.bot, f"{entrant.bot}@{entrant.version}")


def _has_decisions(match: StoredMatch, seats: list[int]) -> bool:
    """Say whether the match can be replayed, and the bot got as far as playing in it."""
    conditions = match.division.conditions
    has_present_rules = conditions.rules_version == find_game(conditions.game).rules_version
    never_started = {fault.seat for fault in match.faults if not fault.decision}
    return has_present_rules and not never_started.issuperset(seats)
