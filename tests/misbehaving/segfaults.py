import os
import resource
import signal

from plain import play

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
play(lambda message: os.kill(os.getpid(), signal.SIGSEGV))
