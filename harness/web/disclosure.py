"""What pages keep back unless the user asks for it."""

from typing import NamedTuple


class Disclosure(NamedTuple):
    seed: bool = False  # The tournament's and each match's.
    logs: bool = False  # The bots' stderr.
