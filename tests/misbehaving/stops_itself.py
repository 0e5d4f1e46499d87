import os
import signal

from plain import play

play(lambda message: os.kill(os.getpid(), signal.SIGSTOP))
