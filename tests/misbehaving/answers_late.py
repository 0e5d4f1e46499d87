import time

from plain import play

play(lambda message: time.sleep(message["move_ms"] / 1000 + 0.02) or b"junk\n", reuse=True)
