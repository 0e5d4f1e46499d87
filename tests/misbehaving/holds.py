"""Holds so many MB in a file in a folder, `mapped` or not, or so many sleeping `processes`."""

import mmap
import subprocess
import sys
import time

from plain import play

place, amount = sys.argv[1], int(sys.argv[2])
if place == "processes":
    subprocess.run(f"for n in $(seq {amount}); do sleep 15 & done", shell=True)
else:
    with open(f"{place}/held", "w+b") as file:
        if "mapped" in sys.argv:
            file.truncate(amount << 20)
            file = mmap.mmap(file.fileno(), 0)
        for _ in range(amount):
            file.write(b"x" * (1 << 20))
play(lambda message: time.sleep(0.5 if message["id"] == 2 else 0))
