import time

from plain import play

play(on_end=lambda: time.sleep(20), reuse=True)
