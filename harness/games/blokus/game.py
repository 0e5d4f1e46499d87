"""Blokus as the harness sees it: its options and fixed facts."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from harness.games.blokus.messages import TYPES, Facts
from harness.games.blokus.pieces import PIECES
from harness.games.blokus.state import BlokusState
from harness.games.contract import Action, Game, ImportedMatch, Option, Options
from harness.seeds import Stream

if TYPE_CHECKING:
    from harness.games.analyst import Analyst
    from harness.games.presenter import Presenter


class Blokus(Game):
    """Classic Blokus for two to four players, and Blokus Duo."""

    name = "blokus"
    title = "Blokus"
    players = range(2, 5)
    usual_players = 4
    message_types = TYPES
    file_suffix = ".blksgf"
    options: ClassVar[Mapping[str, Option]] = {
        "variant": Option(("classic", "duo"), "duo is for two players on a 14 by 14 board"),
        "scoring": Option(("basic", "advanced"), "advanced adds a bonus for placing every piece"),
        "opening": Option(range(len(PIECES) + 1), "pieces of each color placed at random first"),
    }

    series_options: ClassVar[Mapping[str, int | str]] = {"opening": 1}

    def table_sizes(self, options: Options) -> range:
        """Allow only two players in Duo."""
        return range(2, 3) if options.get("variant") == "duo" else self.players

    def new_state(self, players: int, options: Options, deal: Stream) -> BlokusState:
        """Set up the board, with as many random pieces as the option `opening` asks for."""
        return self.opened_state(players, options, deal, ())

    def opened_state(
        self, players: int, options: Options, deal: Stream, opening: Sequence[Action]
    ) -> BlokusState:
        """Place the opening's pieces, and then random ones up to the option `opening`."""
        state = BlokusState(players, options)
        for move in opening:
            state.place_opening(move)
        state.play_opening(int(options.get("opening", 0)), deal)
        return state

    def read_openings(
        self, text: str, players: int, options: Options, most_moves: int | None
    ) -> list[tuple[Action, ...]]:
        """Read openings from a `.blksgf` file, or from lines of moves."""
        from harness.games.blokus import reading

        return reading.read_openings(text, players, options, most_moves)

    def read_match(self, text: str) -> ImportedMatch:
        """Read the main line of a `.blksgf` file."""
        from harness.games.blokus import reading

        return reading.read_match(text)

    def facts(self, players: int, options: Options) -> Facts:
        """Return the board's size, the start cells, each color's seats and the pieces' shapes."""
        state = BlokusState(players, options)
        return {
            "size": state.board.size,
            "start_cells": state.start_cells,
            "color_seats": state.color_seats,
            "pieces": {name: [list(square) for square in shape] for name, shape in PIECES.items()},
        }

    def advice_on_repeats(self, options: Options) -> str:
        """Suggest a longer random opening."""
        more = int(options.get("opening", 0)) + 2
        return f"Deterministic bots need random openings: set the option `opening` to {more}."

    def presenter(self, facts: Mapping[str, Any], names: Sequence[str]) -> "Presenter":
        """Make a `BlokusPresenter`."""
        from harness.games.blokus.presenter import BlokusPresenter

        return BlokusPresenter(facts, names)

    def analyst(self, players: int, options: Options) -> "Analyst":
        """Make a `BlokusAnalyst`."""
        from harness.games.blokus.analyst import BlokusAnalyst

        return BlokusAnalyst(self, players, options)


GAME = Blokus()
