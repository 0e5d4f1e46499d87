import os
import time

from plain import play

play(lambda message: os.close(1) or time.sleep(20))
