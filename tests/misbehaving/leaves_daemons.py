"""Notes its own id and those of a child and a detached grandchild in the file that it is given."""

import os
import subprocess
import sys
import time

from plain import play

daemon = subprocess.check_output(
    "sleep 60 >/dev/null 2>&1 & echo $!", shell=True, start_new_session=True
)
child = subprocess.Popen(["sleep", "60"])
with open(sys.argv[1], "a") as ids:
    ids.write(f"{os.getpid()} {child.pid} {int(daemon)} ")
play(lambda message: time.sleep(float(sys.argv[2])), reuse=True)
