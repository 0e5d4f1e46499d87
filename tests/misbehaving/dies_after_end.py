import os

from plain import play

play(on_end=lambda: os._exit(1), reuse=True)
