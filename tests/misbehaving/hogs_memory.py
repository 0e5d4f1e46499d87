import time

from plain import play

play(lambda message: [b"x" * 200_000_000, time.sleep(20)])
