"""What every game provides. Games are pure rules: no I/O, no clocks, no processes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from harness.errors import UsageError, suggest
from harness.seeds import Stream
from harness.text import name_key

if TYPE_CHECKING:
    from harness.games.analyst import Analyst
    from harness.games.presenter import Presenter

Action = Any  # Any JSON value.
Event = Mapping[str, Any]
Options = dict[str, int | str]


class IllegalAction(Exception):
    """An action that the rules refuse. It says why, in words that the author can act on."""


class FileError(UsageError):
    """What is wrong with one of a game's files, and at which character of its text."""

    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


class ImportedMatch(NamedTuple):
    """A match as another program's file gives it. It may be unfinished."""

    names: list[str]
    options: Options
    actions: list[Action]
    forfeits: dict[int, tuple[str, int]]  # By seat: the kind of fault, and its decision.


class State(ABC):
    """A match in progress. Seats count from 0."""

    def __init__(self) -> None:
        # Each event with the one seat that sees it, or None if all do.
        self.log: list[tuple[int | None, Event]] = []

    def announce(self, event: Event) -> None:
        self.log.append((None, event))

    def tell(self, seat: int, event: Event) -> None:
        self.log.append((seat, event))

    def events(self, seat: int, since: int = 0) -> list[Event]:
        """What the seat has seen of the log from that index on."""
        seen = []  # For a few events a loop is faster than a comprehension, and this is hot.
        for only, event in self.log[since:]:
            if only is None or only == seat:
                seen.append(event)
        return seen

    @abstractmethod
    def to_act(self) -> Sequence[int]:
        """The seats that owe a decision: several if they decide at once, none at the end."""

    @abstractmethod
    def turn(self, seat: int) -> Mapping[str, Any]:
        """What a seat in `to_act` is being asked."""

    @abstractmethod
    def legal(self, seat: int) -> list[Action]:
        """The actions of a seat in `to_act`, in a fixed order. Each can be applied as it is."""

    @abstractmethod
    def apply(self, seat: int, action: Action) -> Action:
        """Play the action and return its canonical form, or raise IllegalAction, unchanged."""

    @abstractmethod
    def view(self, seat: int) -> Mapping[str, Any]:
        """What the seat sees at the table, built only from what it may see."""

    @abstractmethod
    def scores(self) -> list[int]:
        """The scores by seat. Higher is better."""

    @abstractmethod
    def copy(self) -> Self:
        """An independent copy, whose log starts empty."""

    def stand_in(self, seat: int, stream: Stream) -> Action:
        """A plain action for a seat whose bot has forfeited."""
        return stream.choice(self.legal(seat))


class Option(NamedTuple):
    """A rule option. Its first value is the default."""

    values: tuple[int | str, ...] | range
    help: str

    def describe(self) -> str:
        if isinstance(self.values, range):
            return f"a whole number from {self.values[0]} to {self.values[-1]}"
        return " or ".join(map(str, self.values))


class Game(ABC):
    """A game's fixed description, and the maker of its states."""

    name: ClassVar[str]
    title: ClassVar[str]
    players: ClassVar[range]
    usual_players: ClassVar[int]
    options: ClassVar[Mapping[str, Option]] = {}
    # What tournaments, `compare` and `tune` default to instead, so that their matches differ.
    series_options: ClassVar[Mapping[str, int | str]] = {}
    # Raise it when the same seed and actions would give another match.
    rules_version: ClassVar[int] = 1
    # Whether having played a deal gives away secrets about it.
    secret_deals: ClassVar[bool] = False
    # The types of `facts`, `turn`, `view`, `event` and `action`, for `harness schema`.
    message_types: ClassVar[Mapping[str, Any]] = {}
    # The ending of its files in another program's format, which `read_match` reads.
    file_suffix: ClassVar[str | None] = None

    @abstractmethod
    def new_state(self, players: int, options: Options, deal: Stream) -> State:
        """Set up a match. All chance comes from `deal`."""

    def read_openings(
        self, text: str, players: int, options: Options, most_moves: int | None
    ) -> list[tuple[Action, ...]]:
        """Read a book of openings, or raise FileError. Each is cut to `most_moves`, if given."""
        raise UsageError(f"{self.title} has no openings")

    def opened_state(
        self, players: int, options: Options, deal: Stream, opening: Sequence[Action]
    ) -> State:
        """Set up a match that starts from one of the openings of `read_openings`."""
        raise IllegalAction(f"{self.title} has no openings")

    def read_match(self, text: str) -> ImportedMatch:
        """Read a file that ends in `file_suffix`, or raise FileError."""
        raise NotImplementedError

    def facts(self, players: int, options: Options) -> Mapping[str, Any]:
        """The fixed facts of the game, which a bot would otherwise have to hard-code."""
        return {}

    def table_sizes(self, options: Options) -> range:
        """The numbers of players that these options allow."""
        return self.players

    def advice_on_repeats(self, options: Options) -> str:
        """What to change when deterministic bots play the same match again and again."""
        return ""

    def sparring_action(self, legal: Sequence[Action], stream: Stream) -> Action:
        """Choose at random for an opponent in `check-bot`, so that the bot meets all there is."""
        return stream.choice(legal)

    def presenter(self, facts: Mapping[str, Any], names: Sequence[str]) -> "Presenter":
        """How a match is shown to people. Bots never need it, so it is imported late."""
        from harness.games.presenter import Presenter

        return Presenter(facts, names)

    def analyst(self, players: int, options: Options) -> "Analyst":
        """How `harness blunders` plays positions on. It too is imported late."""
        from harness.games.analyst import Analyst

        return Analyst(self, players, options)

    def parse_option(self, key: str, text: str) -> tuple[str, int | str]:
        """An option as a person typed it, in its canonical form."""
        name = name_key(key)
        if name not in self.options:
            raise UsageError(f"{self.name} has no option {key}; {suggest(key, self.options)}")
        option = self.options[name]
        for value in option.values:
            if str(value) == (name_key(text) if isinstance(value, str) else text.strip()):
                return name, value
        raise UsageError(f"{name} cannot be {text or 'empty'}; use {option.describe()}")

    def with_defaults(self, options: Options) -> Options:
        return {name: options.get(name, option.values[0]) for name, option in self.options.items()}

    def default_players(self, options: Options) -> int:
        sizes = self.table_sizes(options)
        return self.usual_players if self.usual_players in sizes else sizes[-1]

    def check_players(self, players: int, options: Options) -> None:
        sizes = self.table_sizes(options)
        if players not in sizes:
            allowed = f"{sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else str(sizes[0])
            narrowed = "" if sizes == self.players else " with these options"
            raise UsageError(f"{self.title}{narrowed} takes {allowed} players, not {players}")
