"""The store as the public may see it. Pages that read through it cannot give away what it hides."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from harness.match.records import Fault, MatchRecord
from harness.seeds import derive
from harness.storage.rows import FormatStandings, Problem, StoredContest, StoredMatch, Submission
from harness.storage.store import Store

# A fault's own message may quote what the bot wrote.
_PLAIN_MESSAGES = {
    "illegal": "chose an illegal action",
    "malformed": "wrote something that is not a reply",
}


def without_notes(record: MatchRecord) -> MatchRecord:
    """Leave out the bots' own words: their notes, and the lines behind their faults."""
    result = replace(record.result, faults=tuple(map(_without_words, record.result.faults)))
    return replace(record, result=result, play=replace(record.play, notes={}))


def _without_words(fault: Fault) -> Fault:
    return replace(fault, message=_PLAIN_MESSAGES.get(fault.kind, fault.message), line=None)


class MaskedStore(Store):
    """Gives bots their aliases, and may leave out their notes and the lines behind their faults."""

    def __init__(self, store: Store, contest: StoredContest, shows_notes: bool | None) -> None:
        """Mask a store. Notes may hold real names, so by default aliases hide them."""
        super().__init__(store.connection)
        # A threshold's bot is the organiser's, and is named in the rules.
        opponents = {each.beats: each.beats for each in contest.thresholds}
        self._aliases = None if contest.aliases is None else contest.aliases | opponents
        self._shows_notes = contest.aliases is None if shows_notes is None else shows_notes
        self._salt = store.setting("alias_salt") or ""
        self._handed_in = {*contest.withdrawn, *(each.bot for each in contest.submissions)}
        for division in self.divisions:
            for entrant in division.entrants:
                entrant.bot = self.public_name(entrant.bot)
            division.contest = division.contest and self._standings(division.contest)
        # Those who have handed nothing in are known only from the class list, which is private.
        submissions = (self._submission(each) for each in contest.submissions if not each.is_absent)
        name = self.public_name
        self.contest = StoredContest(
            submissions=sorted(submissions, key=lambda each: each.bot),
            disqualified=dict.fromkeys(sorted(map(name, contest.disqualified)), ""),
            overall=contest.overall,
            thresholds=contest.thresholds,
            gauntlets=contest.gauntlets,
            closing=contest.closing,
        )

    def public_name(self, bot: str) -> str:
        """Give a bot's alias. Among aliases, a submission that has none gets a made-up one."""
        if self._aliases is None:
            return bot
        made_up = f"entrant {derive(self._salt, bot)[:6]}" if bot in self._handed_in else bot
        return self._aliases.get(bot, made_up)

    def matches(self, *arguments: Any, **keywords: Any) -> Iterator[StoredMatch]:
        for match in super().matches(*arguments, **keywords):
            yield (
                match._replace(faults=tuple(map(self._fault, match.faults)))
                if match.faults
                else match
            )

    def record(self, match: StoredMatch) -> MatchRecord:
        record = super().record(match)
        return record if self._shows_notes else without_notes(record)

    def _fault(self, fault: Fault) -> Fault:
        shown = fault if self._shows_notes else _without_words(fault)
        return replace(shown, bot=self.public_name(fault.bot))

    def _submission(self, submission: Submission) -> Submission:
        problem, name = submission.problem, self.public_name(submission.bot)
        if problem and not self._shows_notes:
            problem = Problem(problem.summary)
        return Submission(name, submission.version, submission.playing, problem)

    def _standings(self, standings: FormatStandings) -> FormatStandings:
        name = self.public_name
        return replace(
            standings,
            standings=[replace(each, bot=name(each.bot)) for each in standings.standings],
            rounds=[
                [[replace(line, bot=name(line.bot)) for line in group] for group in groups]
                for groups in standings.rounds
            ],
        )
