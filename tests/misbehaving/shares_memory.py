import os
import time

from plain import play

table = b"x" * 50_000_000
for _ in range(3):
    if os.fork() == 0:
        time.sleep(20)
        os._exit(0)
play(lambda message: time.sleep(0.01))
