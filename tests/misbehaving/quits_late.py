import sys

from plain import play

play(lambda message: message["id"] == 8 and sys.exit(1))
