import sys
import time

from plain import play

play(reuse="reuse" in sys.argv)
time.sleep(5)
