"""What every game provides. Games are pure rules: no I/O, no clocks, no processes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from harness.errors import UsageError, suggest
from harness.games.state import Action, Event, IllegalAction, Options, State
from harness.seeds import Stream
from harness.text import name_key

if TYPE_CHECKING:
    from harness.games.analyst import Analyst
    from harness.games.presenter import Presenter

__all__ = [
    "Action",
    "Event",
    "FileError",
    "Game",
    "IllegalAction",
    "ImportedMatch",
    "Option",
    "Options",
    "State",
]


class FileError(UsageError):
    """A book of openings or a game record is faulty, at the character `offset` of its text."""

    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


class ImportedMatch(NamedTuple):
    """A match that was read from another program's file. It may be unfinished."""

    names: list[str]
    options: Options
    actions: list[Action]
    forfeits: dict[int, tuple[str, int]]  # By seat: the kind of fault, and when it happened.


class Option(NamedTuple):
    """A rule option. Its first value is the default."""

    values: tuple[int | str, ...] | range
    help: str

    def describe(self) -> str:
        """Say which values the option takes.

        >>> Option(("classic", "duo"), "the board").describe()
        'classic or duo'
        """
        if isinstance(self.values, range):
            return f"a whole number from {self.values[0]} to {self.values[-1]}"
        return " or ".join(map(str, self.values))


class Game(ABC):
    """Describes a game, and sets up its matches. docs/adding-a-game.md explains the members."""

    name: ClassVar[str]
    title: ClassVar[str]
    players: ClassVar[range]
    usual_players: ClassVar[int]
    options: ClassVar[Mapping[str, Option]] = {}
    # What tournaments, `compare` and `tune` default to instead, so that their matches differ.
    series_options: ClassVar[Mapping[str, int | str]] = {}
    # Raise this when the same seed and actions would give another match.
    rules_version: ClassVar[int] = 1
    # Whether having played a deal gives away secrets about it.
    secret_deals: ClassVar[bool] = False
    # The types of `facts`, `turn`, `view`, `event` and `action`, for `harness schema`.
    message_types: ClassVar[Mapping[str, Any]] = {}
    # The suffix of the game records that `read_match` reads, if there are any.
    file_suffix: ClassVar[str | None] = None

    @abstractmethod
    def new_state(self, players: int, options: Options, deal: Stream) -> State:
        """Set up a match. All chance must come from `deal`."""

    def read_openings(
        self, text: str, players: int, options: Options, most_moves: int | None
    ) -> list[tuple[Action, ...]]:
        """Read a book of openings, each cut to `most_moves` unless that is None.

        Raises FileError if the text is faulty, and UsageError if the game has no openings.
        """
        raise UsageError(f"{self.title} has no openings")

    def opened_state(
        self, players: int, options: Options, deal: Stream, opening: Sequence[Action]
    ) -> State:
        """Set up a match that starts from one of the openings of `read_openings`.

        Raises IllegalAction if the opening cannot be played.
        """
        raise IllegalAction(f"{self.title} has no openings")

    def read_match(self, text: str) -> ImportedMatch:
        """Read the text of a file that ends in `file_suffix`. Raises FileError if it is faulty."""
        raise NotImplementedError

    def facts(self, players: int, options: Options) -> Mapping[str, Any]:
        """Return the game's fixed facts, which bots are sent when a match starts."""
        return {}

    def table_sizes(self, options: Options) -> range:
        """Return the numbers of players that these options allow."""
        return self.players

    def advice_on_repeats(self, options: Options) -> str:
        """Say what to change when bots play the same match again and again. It may be empty."""
        return ""

    def sparring_action(self, legal: Sequence[Action], stream: Stream) -> Action:
        """Choose at random for an opponent in `check-bot`, so that the bot meets varied play."""
        return stream.choice(legal)

    def presenter(self, facts: Mapping[str, Any], names: Sequence[str]) -> "Presenter":
        """Make the presenter that shows one match to people. `names` are those of its seats."""
        from harness.games.presenter import Presenter  # Bots start faster without it.

        return Presenter(facts, names)

    def analyst(self, players: int, options: Options) -> "Analyst":
        """Make the analyst with which `harness blunders` plays positions on."""
        from harness.games.analyst import Analyst  # Bots start faster without it.

        return Analyst(self, players, options)

    def parse_option(self, key: str, text: str) -> tuple[str, int | str]:
        """Turn an option that a person typed into its standard name and value.

        Raises UsageError if the game has no such option, or the option has no such value.
        """
        name = name_key(key)
        if name not in self.options:
            raise UsageError(f"{self.name} has no option {key}; {suggest(key, self.options)}")
        option = self.options[name]
        for value in option.values:
            if str(value) == (name_key(text) if isinstance(value, str) else text.strip()):
                return name, value
        raise UsageError(f"{name} cannot be {text or 'empty'}; use {option.describe()}")

    def with_defaults(self, options: Options) -> Options:
        """Return a value for each of the game's options: the given one, or else its default."""
        return {name: options.get(name, option.values[0]) for name, option in self.options.items()}

    def default_players(self, options: Options) -> int:
        """Return the usual number of players, or the largest if these options forbid that."""
        sizes = self.table_sizes(options)
        return self.usual_players if self.usual_players in sizes else sizes[-1]

    def check_players(self, players: int, options: Options) -> None:
        """Raise UsageError unless these options allow this number of players."""
        sizes = self.table_sizes(options)
        if players not in sizes:
            allowed = f"{sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else str(sizes[0])
            narrowed = "" if sizes == self.players else " with these options"
            raise UsageError(f"{self.title}{narrowed} takes {allowed} players, not {players}")
