"""Modern Art as the harness sees it: its options and fixed facts."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from harness.games.contract import Action, Game, Option, Options
from harness.games.modern_art import cards
from harness.games.modern_art.messages import TYPES, Facts
from harness.games.modern_art.state import ModernArtState
from harness.seeds import Stream

if TYPE_CHECKING:
    from harness.games.analyst import Analyst
    from harness.games.presenter import Presenter


class ModernArt(Game):
    """Modern Art, the auction game for three to five players."""

    name = "modern_art"
    title = "Modern Art"
    players = range(3, 6)
    usual_players = 4
    secret_deals = True
    message_types = TYPES
    options: ClassVar[Mapping[str, Option]] = {
        "deck": Option(("rulebook", "boxed"), "cards per artist: 12, 13, 15, 15, 15 or 12 to 16"),
        "double_payment": Option(
            ("adder", "split"), "who is paid when another player adds the second card"
        ),
    }

    def new_state(self, players: int, options: Options, deal: Stream) -> ModernArtState:
        """Shuffle the deck, and deal the first round. Seat 0 sells first."""
        deck = deal.shuffled(cards.full_deck(cards.deck_name(options)))
        state = ModernArtState(players, options, deck)
        state.start_round(first_seller=0)
        return state

    def facts(self, players: int, options: Options) -> Facts:
        """Return the artists, the deck, the cards dealt each round, the money and the tiles."""
        counts = cards.deck_counts(cards.deck_name(options))
        return {
            "artists": list(cards.ARTISTS),
            "deck": {
                artist: {kind: counts[cards.Card(artist, kind)] for kind in cards.AUCTIONS}
                for artist in cards.ARTISTS
            },
            "dealt": list(cards.DEALT[players]),
            "starting_money": cards.STARTING_MONEY,
            "tile_values": list(cards.TILES),
        }

    def sparring_action(self, legal: Sequence[Action], stream: Stream) -> Action:
        """Choose any legal action, with a random amount if it takes one."""
        action = stream.choice(legal)
        if "max" not in action:
            return action
        # Most amounts are small, so that the bot gets to buy. One in 12 is all the seat's money.
        spread = action["max"] - action["amount"]
        extra = spread if stream.below(12) == 0 else stream.below(spread // 6 + 1)
        return action | {"amount": action["amount"] + extra}

    def presenter(self, facts: Mapping[str, Any], names: Sequence[str]) -> "Presenter":
        """Make a `ModernArtPresenter`."""
        from harness.games.modern_art.presenter import ModernArtPresenter

        return ModernArtPresenter(facts, names)

    def analyst(self, players: int, options: Options) -> "Analyst":
        """Make a `ModernArtAnalyst`."""
        from harness.games.modern_art.analyst import ModernArtAnalyst

        return ModernArtAnalyst(self, players, options)


GAME = ModernArt()
