import sys

from plain import play

play(lambda message: sys.stderr.buffer.write(b"\xff\x1b[2J" + b"x" * 1_000_000 + b"the end"))
