import os
import time

from plain import play

for _ in range(3):
    if os.fork() == 0:
        os.setsid()
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            pass
        os._exit(0)
play()
