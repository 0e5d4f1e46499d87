import os
import time

from plain import play


def hog(message):
    for _ in range(3):
        if os.fork() == 0:
            os.setsid()
            if os.fork() == 0:
                [b"x" * 50_000_000, time.sleep(20)]
            os._exit(0)
    time.sleep(20)


play(hog)
