import os
import subprocess

from plain import play

play(lambda message: subprocess.Popen(["sleep", "20"]) and os._exit(4))
