"""Misbehaves in about half of its matches, in a way and at a moment drawn from the match's seed."""

import os
import random
import signal
import subprocess
import sys
import time

from plain import messages, reply_to, write

MISDEEDS = [
    lambda: os._exit(1),
    lambda: os.kill(os.getpid(), signal.SIGKILL),
    lambda: write(b"thinking...\n"),
    lambda: write(random.randbytes(3000) + b"\n"),
    lambda: write(b"x" * 2_000_000),
    lambda: write(reply_to(message, action="zz")),
    lambda: write(reply_to(message)),
    lambda: sys.stderr.buffer.write(random.randbytes(1_000_000)),
    lambda: subprocess.run("sleep 60 &", shell=True, start_new_session=True),
    lambda: os.close(0),
    lambda: os.close(1),
    lambda: [b"x" * 150_000_000, time.sleep(20)] if random.random() < 0.2 else None,
    lambda: time.sleep(20) if random.random() < 0.2 else None,
]

for message in messages():
    if message["type"] == "start":
        random.seed(message["seed"])
        countdown = random.randrange(20)
    if countdown == 0:
        random.choice(MISDEEDS)()
    countdown -= 1
    if "id" in message:
        write(reply_to(message, reuse=True))
