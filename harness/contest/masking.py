"""The store as the public may see it, so that pages cannot give away names or bots' words."""

from collections.abc import Iterator
from typing import Any, TypeVar

from msgspec.structs import replace

from harness.match.records import Fault, MatchRecord
from harness.seeds import derive
from harness.storage.contest_rows import Problem, StoredContest, Submission
from harness.storage.rows import FormatStandings, GroupLine, Placing, StoredMatch
from harness.storage.store import Store

_Line = TypeVar("_Line", Placing, GroupLine)

# A fault's own message may quote what the bot wrote.
_PLAIN_MESSAGES = {
    "illegal": "chose an illegal action",
    "malformed": "wrote something that is not a reply",
}


def without_bots_words(record: MatchRecord) -> MatchRecord:
    """Return a record without the bots' own words: their notes and their faulty replies."""
    result = replace(record.result, faults=tuple(map(_without_words, record.result.faults)))
    return replace(record, result=result, play=replace(record.play, notes={}))


def _without_words(fault: Fault) -> Fault:
    return replace(fault, message=_PLAIN_MESSAGES.get(fault.kind, fault.message), line=None)


class MaskedStore(Store):
    """A store in which bots go by their aliases, and their own words may be left out."""

    def __init__(self, store: Store, contest: StoredContest, shows_notes: bool | None) -> None:
        """Mask a store with the aliases of this contest.

        If `shows_notes` is None, notes are shown only if there are no aliases, since a note may
        hold a real name.
        """
        super().__init__(store.connection)
        # A threshold's bot is the organizer's, and is named in the rules.
        opponents = {each.beats: each.beats for each in contest.thresholds}
        self._aliases = None if contest.aliases is None else contest.aliases | opponents
        if shows_notes is None:
            shows_notes = contest.aliases is None
        self._shows_notes = shows_notes
        self._salt = store.setting("alias_salt") or ""
        self._handed_in = {*contest.withdrawn, *(each.bot for each in contest.submissions)}
        for division in self.divisions:
            for entrant in division.entrants:
                entrant.bot = self.public_name(entrant.bot)
            if division.contest:
                division.contest = self._standings(division.contest)
        # Those who have handed nothing in are known only from the class list, which is private.
        submissions = (self._submission(each) for each in contest.submissions if not each.is_absent)
        self.contest = StoredContest(
            submissions=sorted(submissions, key=lambda each: each.bot),
            disqualified=dict.fromkeys(sorted(map(self.public_name, contest.disqualified)), ""),
            overall=contest.overall,
            thresholds=contest.thresholds,
            gauntlets=contest.gauntlets,
            closing=contest.closing,
        )

    def public_name(self, bot: str) -> str:
        """Return the name that the public sees for a bot.

        If the contest has aliases, a submission that has none gets a made-up one.
        """
        if self._aliases is None:
            return bot
        if bot in self._aliases:
            return self._aliases[bot]
        return f"entrant {derive(self._salt, bot)[:6]}" if bot in self._handed_in else bot

    def matches(self, *arguments: Any, **keywords: Any) -> Iterator[StoredMatch]:
        """Read matches as `Store.matches` does, with their faults masked."""
        for match in super().matches(*arguments, **keywords):
            if match.faults:
                yield match._replace(faults=tuple(map(self._fault, match.faults)))
            else:
                yield match

    def record(self, match: StoredMatch) -> MatchRecord:
        """Read a match's record, without the bots' own words unless notes are shown."""
        record = super().record(match)
        return record if self._shows_notes else without_bots_words(record)

    def _fault(self, fault: Fault) -> Fault:
        shown = fault if self._shows_notes else _without_words(fault)
        return replace(shown, bot=self.public_name(fault.bot))

    def _submission(self, submission: Submission) -> Submission:
        name = self.public_name(submission.bot)
        problem = submission.problem
        if problem and not self._shows_notes:
            problem = Problem(problem.summary)
        return Submission(name, submission.version, submission.playing, problem)

    def _standings(self, standings: FormatStandings) -> FormatStandings:
        def masked(lines: list[_Line]) -> list[_Line]:
            return [replace(line, bot=self.public_name(line.bot)) for line in lines]

        rounds = [[masked(group) for group in groups] for groups in standings.rounds]
        return replace(standings, standings=masked(standings.standings), rounds=rounds)
