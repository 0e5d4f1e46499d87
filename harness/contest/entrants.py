"""Works out who takes part in a contest: it groups the hand-ins by person, and people by team."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from harness import limits
from harness.config.settings import SUBMISSIONS, Config, Division
from harness.contest.aliases import read_aliases
from harness.contest.class_list import ClassList, read_class_list
from harness.contest.downloads import CANVAS, MOODLE, HandIn, Person, list_hand_ins
from harness.contest.file_names import as_bot_name
from harness.contest.names import BotNames, Directory
from harness.errors import UsageError
from harness.storage.rows import StoredContest, Submission
from harness.text import listed, name_key


class Contestant(NamedTuple):
    """A person, or a team, that plays as one bot."""

    people: list[Person]
    hand_ins: list[HandIn]  # None for someone on the class list who has handed nothing in.

    def known_as(self) -> list[str]:
        """List the ids and names by which the organiser may refer to it."""
        people = [*self.people, *(person for each in self.hand_ins for person in each.people)]
        texts = [text for each in people for text in (*each.ids, each.name, each.team)]
        return sorted({*texts, *(each.name for each in self.hand_ins)} - {""})


class Roll(NamedTuple):
    """Everyone who takes part, by the name of their bot."""

    contestants: dict[str, Contestant]
    class_list: ClassList | None = None
    unmatched: Sequence[str] = ()  # The hand-ins that are nobody's on the class list.

    def as_contest(self, earlier: StoredContest, config: Config) -> StoredContest:
        """Give the config's contest with these contestants, and those that `earlier` runs had."""
        past = {*earlier.withdrawn, *(each.bot for each in earlier.submissions)}
        contest = replace(
            config.contest,
            submissions=[
                Submission(name, people=len(each.people)) for name, each in self.contestants.items()
            ],
            withdrawn=sorted(past - {*self.contestants, *config.bots}),
            known_as=earlier.known_as | {n: c.known_as() for n, c in self.contestants.items()},
            unmatched=list(self.unmatched),
        )
        return as_configured(contest, config)


def read_roll(config: Config) -> Roll:
    """List a config's contestants. Raises UsageError for a mistake of the organiser's."""
    given = config.submissions
    if not (given and given.folder):
        return Roll({})
    hand_ins = list_hand_ins(given.folder, {*config.private_files, config.path.resolve()})
    class_list = read_class_list(given.entrants) if given.entrants else None
    groups, unmatched = _by_list(hand_ins, class_list) if class_list else (_by_name(hand_ins), [])
    if len(groups) + len(config.bots) > limits.BOTS:
        raise UsageError(f"{given.folder}: there are more than the limit of {limits.BOTS:,} bots")
    contestants = {}
    for name, contestant in groups:
        name = f"{name} (submission)" if name in config.bots else name
        spellings = (f"{name} ({number})" for number in range(2, limits.BOTS + 2))
        while name in contestants:
            name = next(spellings)
        contestants[name] = contestant
    return Roll(dict(sorted(contestants.items())), class_list, unmatched)


def as_configured(contest: StoredContest, config: Config) -> StoredContest:
    """Give a contest the config's present aliases, points and disqualifications, by bot."""
    names, own, given = BotNames(contest, config.bots), config.contest, config.submissions
    aliases = None
    if given and given.aliases:
        teams = {each.bot for each in contest.submissions if each.people > 1}
        aliases = read_aliases(given.aliases, names, teams)
    return replace(
        contest,
        aliases=aliases,
        overall=own.overall,
        thresholds=own.thresholds,
        disqualified={names.resolve(text): why for text, why in own.disqualified.items()},
    )


def with_contestants(config: Config, contest: StoredContest) -> Config:
    """Give the config in which each division lists its submissions by their bots' names."""
    if not config.submissions:
        return config._replace(contest=contest)
    names, everyone = BotNames(contest, config.bots), [each.bot for each in contest.submissions]

    def expanded(listed_names: Sequence[str]) -> tuple[str, ...]:
        own = [None if _is_everyone(text, config) else names.resolve(text) for text in listed_names]
        rest = [name for name in everyone if name not in own]
        return tuple(dict.fromkeys(name for each in own for name in ([each] if each else rest)))

    def entered(division: Division) -> Division:
        bots = expanded(division.bots)
        by_name = [text for text in division.bots if not _is_everyone(text, config)]
        return division._replace(
            bots=bots,
            challengers=expanded(division.challengers),
            unseeded=frozenset(bots).difference(expanded(by_name)),
        )

    return config._replace(contest=contest, divisions=tuple(map(entered, config.divisions)))


def _is_everyone(text: str, config: Config) -> bool:
    return name_key(text) == SUBMISSIONS and text not in config.bots


Groups = list[tuple[str, Contestant]]


def _by_name(hand_ins: Iterable[HandIn]) -> Groups:
    groups: dict[str, Contestant] = {}
    for each in hand_ins:
        groups.setdefault(each.name, Contestant(list(each.people), [])).hand_ins.append(each)
    return list(groups.items())


def _by_list(hand_ins: Sequence[HandIn], class_list: ClassList) -> tuple[Groups, list[str]]:
    """Group a list's people by their teams and their joint hand-ins. Also lists the unmatched."""
    matcher, people = _Matcher(class_list, hand_ins), class_list.people
    owners = [(each, matcher.owners(each)) for each in hand_ins]
    together = {line: {line} for line in people}
    for lines in (*matcher.teams.values(), *(lines for _, lines in owners)):
        joined = set().union(*(together[line] for line in lines))
        together |= dict.fromkeys(joined, joined)
    groups = {
        line: Contestant([people[each] for each in sorted(lines)], [])
        for line, lines in together.items()
        if line == min(lines)
    }
    unmatched = []
    for hand_in, lines in owners:
        files = listed(hand_in.originals, most=3)
        if lines:
            groups[min(together[min(lines)])].hand_ins.append(hand_in)
        else:
            unmatched.append(f"{hand_in.name} ({files})" if hand_in.name not in files else files)
    return [(_name_of(each), each) for each in groups.values()], unmatched


def _name_of(contestant: Contestant) -> str:
    """Name a bot after its team, or else as its download does, or else by its id."""
    teams = [person.team for person in contestant.people if person.team]
    downloads = [each.name for each in contestant.hand_ins if each.platform]
    return as_bot_name([*teams, *downloads, contestant.people[0].ids[0]][0])


class _Matcher:
    """Finds the people of a class list that a hand-in is from, by the lines of their rows."""

    def __init__(self, class_list: ClassList, hand_ins: Sequence[HandIn]) -> None:
        people, self._platform = class_list.people.items(), class_list.platform
        self._main_ids = Directory((person.ids[0], line) for line, person in people)
        self._all_ids = Directory((id, line) for line, person in people for id in person.ids)
        self._names = Directory((person.name, line) for line, person in people)
        self.teams: dict[str, set[int]] = defaultdict(set)
        for line, person in people:
            if person.team:
                self.teams[name_key(person.team)].add(line)
        self._team_names = Directory((key, key) for key in self.teams)
        signers = {person for each in hand_ins for person in each.people}
        self._namesakes = Counter(person.name for person in signers)
        # Repositories that were cloned one by one all begin with their assignment's name.
        folders = [each.name for each in hand_ins if not each.platform and "" in each.files]
        first = "".join(folders[:1])
        starts = [first[: at + 1] for at, letter in enumerate(first) if letter == "-"]
        self._prefixes = [each for each in starts if all(n.startswith(each) for n in folders)]

    def owners(self, hand_in: HandIn) -> set[int]:
        found = {line for each in hand_in.people for line in self._find(each, hand_in.platform)}
        for prefix in () if hand_in.platform else self._prefixes:
            name = hand_in.name.removeprefix(prefix)
            found = found or self._find(Person(name, (name,)), "")
        return found

    def _find(self, person: Person, platform: str) -> set[int]:
        teams = self._team_names.find(person.name)
        if len(teams) == 1:
            return self.teams[next(iter(teams))]
        # These two number their users themselves, and a student number may be equal by chance.
        ids = self._main_ids if platform in (CANVAS, MOODLE) else self._all_ids
        by_id = next(filter(None, map(ids.find, person.ids)), set())
        by_name = self._names.find(person.name)
        if platform and platform == self._platform:
            is_unknown_team = platform == MOODLE and self.teams and not by_name
            found = set() if is_unknown_team else by_id
        elif by_id and by_name:
            found = by_id & by_name
        else:
            found = by_id or (by_name if self._namesakes[person.name] < 2 else set())
        return found if len(found) == 1 else set()
