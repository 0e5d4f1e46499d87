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
from harness.storage.contest_rows import StoredContest, Submission
from harness.text import listed, name_key


class Contestant(NamedTuple):
    """A person, or a team, that plays as one bot."""

    people: list[Person]
    hand_ins: list[HandIn]  # Empty for someone on the class list who has handed nothing in.

    def known_as(self) -> list[str]:
        """List the ids and names by which the organizer may refer to this contestant."""
        people = list(self.people)
        texts = set()
        for hand_in in self.hand_ins:
            people += hand_in.people
            texts.add(hand_in.name)
        for person in people:
            texts.update(person.ids, (person.name, person.team))
        return sorted(texts - {""})


class Roll(NamedTuple):
    """Everyone who takes part, by the name of their bot."""

    contestants: dict[str, Contestant]
    class_list: ClassList | None = None
    unmatched: Sequence[str] = ()  # The hand-ins that fit nobody on the class list, or several.

    def require_hand_ins(self, config: Config) -> None:
        """Raise UsageError if the config has a folder of hand-ins, and no contestant has any."""
        folder = config.submissions.folder if config.submissions else None
        if folder and not any(contestant.hand_ins for contestant in self.contestants.values()):
            whose = " of anyone on the class list" if self.unmatched else ""
            raise UsageError(f"{folder} holds no hand-in{whose}; unpack the download there")

    def as_contest(self, earlier: StoredContest, config: Config) -> StoredContest:
        """Return the config's contest with these contestants as its submissions.

        The submissions that only the `earlier` contest had are listed as withdrawn. Raises
        UsageError as `as_configured` does.
        """
        past = {*earlier.withdrawn, *(each.bot for each in earlier.submissions)}
        known_as = {name: each.known_as() for name, each in self.contestants.items()}
        contest = replace(
            config.contest,
            submissions=[
                Submission(name, people=len(each.people)) for name, each in self.contestants.items()
            ],
            withdrawn=sorted(past - {*self.contestants, *config.bots}),
            known_as=earlier.known_as | known_as,
            unmatched=list(self.unmatched),
        )
        return as_configured(contest, config)


def read_roll(config: Config) -> Roll:
    """List a config's contestants. The roll is empty if the config has no folder of hand-ins.

    Raises UsageError if the folder or the class list cannot be read, or there are too many bots.
    """
    settings = config.submissions
    if not (settings and settings.folder):
        return Roll({})
    hand_ins = list_hand_ins(settings.folder, {*config.private_files, config.path.resolve()})
    class_list = read_class_list(settings.entrants) if settings.entrants else None
    if class_list:
        groups, unmatched = _group_by_class_list(hand_ins, class_list)
    else:
        groups = _group_by_name(hand_ins)
        unmatched = []
    if len(groups) + len(config.bots) > limits.BOTS:
        raise UsageError(
            f"{settings.folder}: there are more than the limit of {limits.BOTS:,} bots"
        )
    contestants = {}
    for name, contestant in groups:
        if name in config.bots:
            name = f"{name} (submission)"
        numbered = (f"{name} ({number})" for number in range(2, limits.BOTS + 2))
        while name in contestants:
            name = next(numbered)
        contestants[name] = contestant
    return Roll(dict(sorted(contestants.items())), class_list, unmatched)


def as_configured(contest: StoredContest, config: Config) -> StoredContest:
    """Return a contest with the config's present aliases, points and disqualifications.

    Raises UsageError if the aliases cannot be read, or a disqualified name fits several bots.
    """
    names = BotNames(contest, config.bots)
    aliases = None
    if config.submissions and config.submissions.aliases:
        teams = {each.bot for each in contest.submissions if each.people > 1}
        aliases = read_aliases(config.submissions.aliases, names, teams)
    present = config.contest
    return replace(
        contest,
        aliases=aliases,
        overall=present.overall,
        thresholds=present.thresholds,
        disqualified={names.resolve(text): why for text, why in present.disqualified.items()},
    )


def with_contestants(config: Config, contest: StoredContest) -> Config:
    """Return the config with this contest, and with submissions listed by their bots' names.

    In a division's `bots` and `challengers`, the word `submissions` becomes all that are not named
    there. Raises UsageError if a name fits several bots.
    """
    if not config.submissions:
        return config._replace(contest=contest)
    names = BotNames(contest, config.bots)

    def named_in(texts: Sequence[str]) -> set[str]:
        return {names.resolve(text) for text in texts if not _is_everyone(text, config)}

    def expanded(texts: Sequence[str]) -> tuple[str, ...]:
        named = named_in(texts)
        rest = [each.bot for each in contest.submissions if each.bot not in named]
        bots = []
        for text in texts:
            bots += rest if _is_everyone(text, config) else [names.resolve(text)]
        return tuple(dict.fromkeys(bots))

    def entered(division: Division) -> Division:
        bots = expanded(division.bots)
        return division._replace(
            bots=bots,
            challengers=expanded(division.challengers),
            unseeded=frozenset(bots) - named_in(division.bots),
        )

    return config._replace(contest=contest, divisions=tuple(map(entered, config.divisions)))


def _is_everyone(text: str, config: Config) -> bool:
    return name_key(text) == SUBMISSIONS and text not in config.bots


_Groups = list[tuple[str, Contestant]]  # Each with its name, which may not be unique yet.


def _group_by_name(hand_ins: Iterable[HandIn]) -> _Groups:
    groups: dict[str, Contestant] = {}
    for hand_in in hand_ins:
        groups.setdefault(hand_in.name, Contestant(list(hand_in.people), [])).hand_ins.append(
            hand_in
        )
    return list(groups.items())


def _group_by_class_list(
    hand_ins: Sequence[HandIn], class_list: ClassList
) -> tuple[_Groups, list[str]]:
    """Group a list's people by their teams and joint hand-ins, and list the unmatched hand-ins."""
    matcher = _Matcher(class_list, hand_ins)
    owners = [matcher.owners(hand_in) for hand_in in hand_ins]
    # A person is known by their line of the list, and a group by its first line.
    group_of = {line: {line} for line in class_list.people}
    for lines in (*matcher.teams.values(), *owners):
        joined = set().union(*(group_of[line] for line in lines))
        group_of |= dict.fromkeys(joined, joined)
    groups = {
        line: Contestant([class_list.people[member] for member in sorted(members)], [])
        for line, members in group_of.items()
        if line == min(members)
    }
    unmatched = []
    for hand_in, lines in zip(hand_ins, owners, strict=True):
        files = listed(hand_in.originals, most=3)
        if lines:
            members = group_of[min(lines)]
            groups[min(members)].hand_ins.append(hand_in)
            unmatched += [f"{each.name}'s copy of {files}" for each in matcher.strangers(hand_in)]
        else:
            unmatched.append(files if hand_in.name in files else f"{hand_in.name} ({files})")
    return [(_name_of(contestant), contestant) for contestant in groups.values()], unmatched


def _name_of(contestant: Contestant) -> str:
    """Name a bot after its team, or else as its download does, or else by its id."""
    teams = [person.team for person in contestant.people if person.team]
    downloads = [each.name for each in contestant.hand_ins if each.platform]
    return as_bot_name([*teams, *downloads, contestant.people[0].ids[0]][0])


class _Matcher:
    """Finds the people of a class list that a hand-in is from. Each is given as a line number."""

    def __init__(self, class_list: ClassList, hand_ins: Sequence[HandIn]) -> None:
        people = class_list.people.items()
        self._platform = class_list.platform
        self._main_ids = Directory((person.ids[0], line) for line, person in people)
        self._all_ids = Directory((id, line) for line, person in people for id in person.ids)
        self._names = Directory((person.name, line) for line, person in people)
        self.teams: dict[str, set[int]] = defaultdict(set)
        for line, person in people:
            if person.team:
                self.teams[name_key(person.team)].add(line)
        self._team_names = Directory((key, key) for key in self.teams)
        submitters = {person for hand_in in hand_ins for person in hand_in.people}
        self._submitters_called = Counter(person.name for person in submitters)
        # Repositories that were cloned one by one all begin with their assignment's name.
        folders = [each.name for each in hand_ins if not each.platform and "" in each.files]
        self._prefixes = _shared_prefixes(folders)

    def owners(self, hand_in: HandIn) -> set[int]:
        """Return the people that a hand-in is from. The set is empty if that is in doubt."""
        lines = set()
        for person in hand_in.people:
            lines |= self._find(person, hand_in.platform)
        if lines or hand_in.platform:
            return lines
        for prefix in self._prefixes:
            name = hand_in.name.removeprefix(prefix)
            if lines := self._find(Person(name, (name,)), platform=""):
                return lines
        return set()

    def strangers(self, hand_in: HandIn) -> list[Person]:
        """List the submitters of a joint hand-in who fit nobody on the list, or several."""
        if len(hand_in.people) < 2:
            return []
        return [person for person in hand_in.people if not self._find(person, hand_in.platform)]

    def _find(self, person: Person, platform: str) -> set[int]:
        """Return the team or the one person that a submitter is. docs/entrants.md has the rule."""
        teams = self._team_names.find(person.name)
        if len(teams) == 1:
            return self.teams[next(iter(teams))]
        # These two number their users themselves, and a student number may be equal by chance.
        ids = self._main_ids if platform in (CANVAS, MOODLE) else self._all_ids
        by_id = next(filter(None, map(ids.find, person.ids)), set())
        by_name = self._names.find(person.name)
        if platform and platform == self._platform:
            # Moodle gives a group's upload the group's id, which may equal some person's.
            is_unknown_team = platform == MOODLE and self.teams and not by_name
            lines = set() if is_unknown_team else by_id
        elif by_id:
            lines = by_id & by_name if by_name else by_id
        elif self._submitters_called[person.name] < 2:
            lines = by_name
        else:
            lines = set()
        return lines if len(lines) == 1 else set()


def _shared_prefixes(names: Sequence[str]) -> list[str]:
    """List the prefixes that end in a hyphen and that all the names have, the shortest first.

    >>> _shared_prefixes(["cs-a1-ann", "cs-a1-bo"])
    ['cs-', 'cs-a1-']
    """
    first = names[0] if names else ""
    prefixes = [first[: index + 1] for index, letter in enumerate(first) if letter == "-"]
    return [prefix for prefix in prefixes if all(name.startswith(prefix) for name in names)]
