import time

from plain import play

time.sleep(3)
play()
