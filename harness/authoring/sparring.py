"""The opponents of a bot that is being checked. They need no process, so they take no time."""

from typing import Any

from msgspec import json

from harness.games import Action
from harness.protocol.messages import encode
from harness.protocol.replies import BotFault
from harness.referee.channel import Remains
from harness.seeds import Stream


def kinds_of_decision(message: dict[str, Any]) -> set[str]:
    """The words in a `turn`, such as its phase. Its numbers need not come from a fixed set."""
    return {value for value in message.get("turn", {}).values() if isinstance(value, str)}


class SparringPartner:
    """A channel that plays at random, or forfeits when first asked."""

    def __init__(self, forfeits: bool) -> None:
        self._forfeits = forfeits
        self.last_id = 0
        self.asked: set[str] = set()

    def exchange(self, line: bytes, limit_micros: int) -> tuple[bytes, int]:
        message = json.decode(line)
        if message["type"] == "start":
            self._stream = Stream(message["seed"])
            return encode({"id": message["id"], "omit": ["events", "view"]}), 0
        if self._forfeits:
            raise BotFault("crash", "gave up, as part of the check")
        self.asked |= kinds_of_decision(message)
        return encode({"id": message["id"], "action": self._choose(message["legal"])}), 0

    def _choose(self, legal: list[Action]) -> Action:
        action = self._stream.choice(legal)
        if not (isinstance(action, dict) and {"amount", "max"} <= action.keys()):
            return action
        # Mostly modest, so that the bot gets to buy, but at times all that it could not outbid.
        spread = action["max"] - action["amount"]
        extra = spread if self._stream.below(12) == 0 else self._stream.below(spread // 6 + 1)
        return action | {"amount": action["amount"] + extra}

    def finish(self, line: bytes, reuse: bool) -> None:
        pass

    def stop(self) -> Remains:
        return Remains()
