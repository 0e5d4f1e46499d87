"""A small GTP engine that keeps its own board, and refuses what does not fit it."""

import sys

from harness.games import IllegalAction
from harness.games.blokus.state import BlokusState

VARIANTS = {
    "Blokus": (4, "classic"),
    "Blokus Three-Player": (3, "classic"),
    "Blokus Two-Player": (2, "classic"),
    "Blokus Duo": (2, "duo"),
}


class Engine:
    def set_game(self, *name):
        self.players, self.variant = VARIANTS[" ".join(name)]

    def clear_board(self):
        self.state = BlokusState(self.players, {"variant": self.variant, "scoring": "basic"})

    def play(self, color, move):
        if color.lower() != ("bw" if self.variant == "duo" else "1234")[self.state.color]:
            raise IllegalAction("wrong color")
        self.state.apply(self.state.to_act()[0], move)

    def genmove(self, color):
        if sys.argv[1:] == ["dies"]:
            sys.exit(7)
        self.play(color, move := self.state.moves(self.state.color)[-1])
        return move.upper()


if __name__ == "__main__":
    engine = Engine()
    for line in sys.stdin:
        command, *arguments = line.split()
        try:
            print(f"= {getattr(engine, command)(*arguments) or ''}\r\n\r\n", end="", flush=True)
        except (AttributeError, IllegalAction) as error:
            print(f"? {error}\n", flush=True)
