"""Reads the shape of an action. Whether the position allows it is for the state to say."""

from typing import Any

from harness.games.contract import Action, IllegalAction
from harness.games.modern_art.cards import ARTISTS, AUCTIONS, Card
from harness.text import quote

_TYPES_BY_PHASE = {
    "offer": ("offer",),
    "second_card": ("pass", "offer"),
    "open": ("pass", "bid"),
    "one_offer": ("pass", "bid"),
    "sealed": ("pass", "bid"),
    "set_price": ("price",),
    "fixed_price": ("pass", "buy"),
}


def read_type(action: Action, phase: str) -> str:
    """Return an action's `type`. Raises IllegalAction unless the phase allows that type."""
    if not isinstance(action, dict):
        raise IllegalAction(f'an action is an object like {{"type":"pass"}}, not {quote(action)}')
    kind = action.get("type")
    allowed = _TYPES_BY_PHASE[phase]
    if kind not in allowed:
        raise IllegalAction(
            f"in phase {phase} the action's type is {' or '.join(allowed)}, not {quote(kind)}"
        )
    return str(kind)


def read_amount(action: dict[str, Any]) -> int:
    """Return an action's `amount`. Raises IllegalAction unless it is a whole number."""
    amount = action.get("amount")
    if type(amount) is int:
        return amount
    if type(amount) is float and amount.is_integer():
        return int(amount)
    raise IllegalAction(f"amount must be a whole number, not {quote(amount)}")


def read_card(action: dict[str, Any]) -> Card:
    """Return the card that an action names. Raises IllegalAction if there is no such card."""
    for field, allowed in (("artist", ARTISTS), ("auction", AUCTIONS)):
        if action.get(field) not in allowed:
            raise IllegalAction(
                f"{field} is one of {', '.join(allowed)}, not {quote(action.get(field))}"
            )
    return Card(action["artist"], action["auction"])
