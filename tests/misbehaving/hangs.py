import time

from plain import play

play(lambda message: time.sleep(20))
