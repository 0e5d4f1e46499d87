import signal
import time

from plain import play

signal.signal(signal.SIGTERM, signal.SIG_IGN)
play()
time.sleep(20)
