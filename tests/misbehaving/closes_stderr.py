import os

from plain import play

os.close(2)
play()
