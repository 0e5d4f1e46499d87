"""Blunders as values: what `--json` prints, and what `--save` keeps."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from harness import limits
from harness.authoring.blunders.positions import analyst_of, position_before
from harness.games import Action
from harness.match.records import MatchRecord, MatchSpec


class Blunder(Struct, frozen=True):
    """A decision that lost. The loss is in the seat's lead over the mean of its rivals."""

    match: int | None  # None for a match that is in no database.
    decision: int
    played: Action
    better: Action
    loss: Annotated[float, Meta(gt=0)]
    loss_interval: tuple[float, float]
    playouts: Annotated[int, Meta(gt=0, le=limits.PLAYOUTS)]  # In the final, for both choices.
    game: str
    seat: int
    phase: str
    kind: str


class Finding(Struct, frozen=True):
    """A blunder with its position. It is saved in files, so a new field needs a default."""

    blunder: Blunder
    position: MatchSpec

    def describe(self, action: Action) -> str:
        """Put an action into the game's own words."""
        return analyst_of(self.position.conditions).describe(action)

    def is_from(self, record: MatchRecord) -> bool:
        """Say whether this blunder was made in the given match."""
        index = self.blunder.decision - 1
        is_same_choice = record.play.actions[index : index + 1] == [self.blunder.played]
        return is_same_choice and self.position == position_before(record, index + 1)


class Analysis(Struct):
    """The result of `harness blunders`, with the fields of `--json`."""

    blunders: list[Blunder]
    phases: list[dict[str, Any]]
    kinds: list[dict[str, Any]]
    bot: str
    versions: list[str]
    judge: str
    matches: list[int | None]
    decisions: int
    differences: int
    playouts: int
    seed: str


def totals(blunders: Iterable[Blunder], by: Literal["phase", "kind"]) -> list[dict[str, Any]]:
    """Count the blunders of each phase or each kind and sum their losses, the largest sum first."""
    groups = defaultdict(list)
    for blunder in blunders:
        groups[blunder.game, getattr(blunder, by)].append(blunder.loss)
    return [
        {"game": game, by: name, "blunders": len(losses), "loss": sum(losses)}
        for (game, name), losses in sorted(groups.items(), key=lambda item: -sum(item[1]))
    ]
